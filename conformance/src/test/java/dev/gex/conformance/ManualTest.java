package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.spi.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the README and the manual to the product. */
class ManualTest {
    private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

    /** A whole program, and then perhaps what four ranks of it print. */
    private static final Pattern PROGRAM = Pattern.compile(
            "```java\n(import [^`]*?public class (\\w+)[^`]*? void main\\([^`]*)```\n(?:\n```text\n([^`]*)```)?");

    static Stream<Named<MatchResult>> programs() throws IOException {
        List<Named<MatchResult>> programs = new ArrayList<>();
        for (Path page : pages()) {
            PROGRAM.matcher(Files.readString(page))
                    .results()
                    .forEach(match -> programs.add(Named.of(page.getFileName() + ": " + match.group(2), match)));
        }
        return programs.stream();
    }

    @Tag("ci")
    @ParameterizedTest
    @MethodSource("programs")
    @Execution(CONCURRENT)
    void aProgramRunsAndPrintsWhatItsPageSays(MatchResult program, @TempDir Path folder) throws IOException {
        Path source = Files.writeString(folder.resolve(program.group(2) + ".java"), program.group(1));

        assumeTrue(
                Runtime.version().feature() >= 22 || !program.group(1).contains("java.lang.foreign"),
                "this needs Java 22");
        List<String> arguments = new ArrayList<>();
        if (program.group(1).contains("org.apache.arrow")) {
            arguments.add("-J--add-opens=java.base/java.nio=ALL-UNNAMED");
        }
        arguments.add(source.toString());
        Outcome outcome = Commands.run(Commands.gexrun(4, Map.of(), arguments));

        assertThat(outcome.status()).as(outcome.err()).isZero();
        if (program.group(3) != null) {
            assertThat(outcome.out().lines())
                    .containsExactlyInAnyOrderElementsOf(
                            program.group(3).lines().toList());
        }
    }

    @Test
    void theReadmesUnitTestIsTheOneThatCiRuns() throws IOException {
        String test = Files.readString(ROOT.resolve(".ci/consumer/src/test/java/demo/SumTest.java"));

        assertThat(ROOT.resolve("README.md")).content().contains(test.substring(test.indexOf("class SumTest")));
    }

    @Test
    void theManualsBenchmarkIsTheOneThatCiRuns() throws IOException {
        String benchmark = Files.readString(ROOT.resolve(".ci/consumer/src/test/java/demo/GetBenchmark.java"));
        assertThat(ROOT.resolve("docs/embedding.md"))
                .content()
                .contains(benchmark.substring(benchmark.indexOf("@State")));
    }

    @Test
    void everySettingIsListedWithItsDefault() throws IOException {
        String page = Files.readString(ROOT.resolve("docs/settings.md"));
        for (Setting<?> setting : Setting.all()) {
            String shown = setting.defaultText().isEmpty() ? "" : "`" + setting.defaultText() + "` ";
            assertThat(page).contains("| `" + setting.name() + "` | " + shown + "|");
        }
    }

    @Test
    void everyLinkLeadsToAFile() throws IOException {
        Pattern link = Pattern.compile("]\\((?!https?:)([^)#\\s]+)[^)]*\\)");
        for (Path page : pages()) {
            link.matcher(Files.readString(page).replaceAll("(?s)```.*?```|`[^`]*`", ""))
                    .results()
                    .forEach(match -> assertThat(page.resolveSibling(match.group(1)))
                            .as("a link in " + page)
                            .exists());
        }
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(
                            Stream.of(ROOT.resolve("README.md")),
                            docs.filter(file -> file.toString().endsWith(".md")).sorted())
                    .toList();
        }
    }
}
