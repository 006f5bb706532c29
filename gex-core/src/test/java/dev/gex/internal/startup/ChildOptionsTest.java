package dev.gex.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ChildOptionsTest {
    @Test
    void whatShapesAJvmIsInherited() {
        List<String> options = List.of(
                "-Xmx1g",
                "-XX:+UseZGC",
                "-Da=b c",
                "-ea",
                "--enable-preview",
                "--add-modules=jdk.incubator.vector",
                "--add-opens=java.base/java.nio=ALL-UNNAMED");

        assertThat(ChildOptions.of(options, List.of())).isEqualTo(options);
    }

    @Test
    void whatBelongsToOneProcessIsNot() {
        List<String> options = List.of(
                "-agentlib:jdwp=address=5005",
                "-javaagent:coverage.jar",
                "-Dcom.sun.management.jmxremote.port=9010",
                "-Dgex.conduit=ofi",
                "-Djava.class.path=.",
                "-XX:StartFlightRecording=filename=a.jfr",
                "-XX:ArchiveClassesAtExit=a.jsa",
                "-Xlog:gc:gc.log",
                "--add-modules=demo",
                "--add-opens=demo/demo=ALL-UNNAMED");

        assertThat(ChildOptions.of(options, List.of())).isEmpty();
    }

    @Test
    void aGivenCollectorOrHeapReplacesTheCallers() {
        assertThat(ChildOptions.of(List.of("-Xms1g", "-XX:+UseG1GC", "-Da=1"), List.of("-Xmx64m", "-XX:+UseSerialGC")))
                .containsExactly("-Da=1", "-Xmx64m", "-XX:+UseSerialGC");
    }

    @Test
    void portsLeaveTheVariablesAndAgentsStay() {
        Map<String, String> variables = new HashMap<>(Map.of(
                "JAVA_TOOL_OPTIONS", "-javaagent:a.jar '-agentlib:jdwp=address=1, x' -Da='b c'",
                "JDK_JAVA_OPTIONS", "-Xrunjdwp:address=2 -Dcom.sun.management.jmxremote.password.file=\"a b\""));

        ChildOptions.filter(variables, List.of());

        assertThat(variables).isEqualTo(Map.of("JAVA_TOOL_OPTIONS", "-javaagent:a.jar  -Da='b c'"));
    }
}
