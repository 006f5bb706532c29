package dev.gex.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job's input and output at terminals, files and pipes. */
class ConsoleTest {
    private static final String PROGRAM = SiteScenarios.class.getName();

    @TempDir
    Path folder;

    @Test
    void aPromptShowsBeforeItsAnswerAndEachLineHasItsTag() throws Exception {
        try (Run run = Run.start(folder, "--tag-output", PROGRAM, "ask")) {
            run.await("the prompt shows", () -> run.out().endsWith("name? "));
            run.feed("you\n".getBytes(UTF_8)).assertStatus(0);
            assertThat(run.out()).isEqualTo("[0] 10%\r[0] 20%\r\n[0] name? hello you\n");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "exec \"$@\" > /dev/full; 1; standard output: No space left on device",
                "mkfifo pipe && exec 3<> pipe && exec \"$@\" > pipe 3<&-; 141; standard output: Broken pipe"
            })
    void lostOutputFailsEvenAJobThatHasCalledExit(String script, int status, String cause) throws Exception {
        List<String> prefix = List.of("sh", "-c", script, "sh");
        try (Run run = Run.start(folder, prefix, Map.of("LC_ALL", "C"), PROGRAM, "printAndExit")) {
            run.assertStatus(status);
            assertThat(run.err()).isEqualTo("gexrun: cannot write to the " + cause + "\n");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"localhost", "far"})
    void aBackgroundJobRunsOnAndReadsTheTerminalOnceItHasIt(String host) throws Exception {
        Files.writeString(folder.resolve("session"), """
                set -m
                mapfile -t command < command
                "${command[@]}" &
                until [[ -e asking || $(jobs -r) == '' ]]; do sleep 0.1; done
                sleep 0.3
                echo "stopped: $(jobs -s | wc -l)"
                fg > /dev/null
                """);
        List<String> prefix =
                List.of("sh", "-c", "printf '%s\\n' \"$@\" > command; exec script -qec 'bash session' /dev/null", "sh");
        try (Run run = Run.start(folder, prefix, Map.of(), "--ssh", Run.NEAR_SHELL, "--hosts", host, PROGRAM, "ask")) {
            run.await("the shell has looked", () -> run.out().matches("(?s).*stopped: \\d.*"));
            assertThat(run.out()).contains("stopped: 0");
            run.process.getOutputStream().write("you\n".getBytes(UTF_8));
            run.process.getOutputStream().flush();
            run.assertStatus(0);
            assertThat(run.out()).contains("hello you");
        }
    }
}
