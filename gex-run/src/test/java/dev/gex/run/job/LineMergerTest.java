package dev.gex.run.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.run.job.LineMerger.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LineMergerTest {
    private final StringBuilder shown = new StringBuilder();
    private final LineMerger merger =
            new LineMerger((source, bytes, from, to) -> shown.append(new String(bytes, from, to - from, UTF_8)));

    @Test
    void aPromptShowsAndOtherLinesWaitForItsEnd() {
        write(0, "name? ", 0);
        assertShown(LineMerger.PROMPT_DELAY, "name? ");
        write(1, "one\n", 5000);
        write(0, "thanks\n", 5500);
        assertShown(5500, "name? thanks\none\n");
    }

    @Test
    void aLineThatStaysUnfinishedHoldsNobodyUpForLong() {
        write(0, "name? ", 0);
        merger.advanceTo(1000);
        write(1, "one\n", 1000);
        assertShown(1000 + LineMerger.PATIENCE, "name? \none\n");
        write(0, "\nnext\n", 9000);
        assertShown(9000, "name? \none\nnext\n");
    }

    @Test
    void aProgressLineShowsEachStepAndGivesWayAtOnce() {
        write(2, "\r10%", 0);
        assertShown(LineMerger.PROMPT_DELAY, "\r10%");
        write(2, "\r20%", 200);
        write(1, "one\n", 200);
        assertShown(200, "\r10%\r20%\none\n");
    }

    @Test
    void ranksThatAllPauseInALineKeepItWhole() {
        for (int rank = 2; rank >= 0; rank--) {
            write(rank, rank + " works", 0);
        }
        merger.advanceTo(LineMerger.PROMPT_DELAY);
        assertShown(60_000, "0 works");
        for (int rank = 2; rank >= 0; rank--) {
            write(rank, " done\n", 60_000);
        }
        assertShown(60_000, "0 works done\n2 works done\n1 works done\n");
    }

    @Test
    void unfinishedLastLinesAreKeptApart() {
        write(1, "a", 0);
        write(2, "b", 0);
        merger.end(new Source(1, 1), 0);
        assertShown(0, "a");
        merger.flush();
        assertThat(shown).hasToString("a\nb");
        assertThat(merger.isEmpty()).isTrue();
    }

    @Test
    void linesCutAnywhereComeOutWholeAndInOrder() {
        Random random = new Random(1);
        List<StringBuilder> left = List.of(new StringBuilder(), new StringBuilder(), new StringBuilder());
        List<String> written = new ArrayList<>();
        for (int rank = 0; rank < 3; rank++) {
            for (int line = 0; line < 500; line++) {
                left.get(rank).append(rank + ":" + line + "x".repeat(random.nextInt(30)) + "\n");
            }
            written.add(left.get(rank).toString());
        }
        for (long now = 0; left.stream().anyMatch(text -> !text.isEmpty()); now += 40) {
            int rank = (int) (now / 40 % 3);
            int count = Math.min(left.get(rank).length(), 5 + random.nextInt(40));
            if (count > 0) {
                write(rank, left.get(rank).substring(0, count), now);
                left.get(rank).delete(0, count);
            }
        }
        for (int rank = 0; rank < 3; rank++) {
            String start = rank + ":";
            assertThat(shown.toString().lines().filter(line -> line.startsWith(start)))
                    .containsExactlyElementsOf(written.get(rank).lines().toList());
        }
    }

    private void write(int rank, String text, long now) {
        merger.add(new Source(rank, 1), text.getBytes(UTF_8), now);
    }

    private void assertShown(long now, String expected) {
        merger.advanceTo(now);
        assertThat(shown).hasToString(expected);
    }
}
