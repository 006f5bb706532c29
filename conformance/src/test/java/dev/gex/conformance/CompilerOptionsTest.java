package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.run.testing.ChildJvm;
import dev.gex.spi.CompilerOptions;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompilerOptionsTest {
    /** The JVM ignores a command whose method has been renamed. */
    @Test
    void eachCommandNamesAMethodThatExists() throws ClassNotFoundException {
        List<String> commands = CompilerOptions.beside(List.of("-Xmx1g")).stream()
                .filter(option -> option.contains("dontinline"))
                .toList();
        assertThat(commands).isNotEmpty();
        for (String command : commands) {
            String[] parts = command.split(",|::");
            // One template gives the arrays' classes, so one of them stands for all.
            String className = parts[1].replace("array.*", "array.LongArray$Arithmetic");
            Class<?> type = Class.forName(className, false, getClass().getClassLoader());
            assertThat(type.getDeclaredMethods())
                    .as("CompilerOptions has %s", command)
                    .extracting(Method::getName)
                    .anyMatch(name -> name.matches(parts[2].replace("*", ".*")));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-XX:CompileCommand=print,A::b",
                "-XX:CompileCommandFile=hints",
                "-XX:CompilerDirectivesFile=hints",
                "-XX:CompileThresholdScaling=2",
                "-XX:TieredStopAtLevel=1",
                "-XX:Tier4InvocationThreshold=100"
            })
    void aUserWhoDirectsTheCompilerGetsNone(String option) {
        assertThat(CompilerOptions.beside(List.of(option))).isEmpty();
    }

    @Tag("ci")
    @Test
    void aRankGetsThemAndPrintsNothing() {
        List<String> command = ChildJvm.gexrun(List.of(), List.of());
        command.add(Counter.class.getName());

        Outcome outcome = Commands.run(new ProcessBuilder(command));

        assertThat(outcome.out()).isEqualTo(CompilerOptions.beside(List.of()).size() + "\n");
        assertThat(outcome.err()).isEmpty();
    }

    static final class Counter {
        public static void main(String[] args) {
            System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                    .filter(option -> option.startsWith("-XX:CompileCommand"))
                    .count());
        }
    }
}
