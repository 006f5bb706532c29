package dev.gex.conformance.legacy;

import dev.gex.conformance.Commands;
import dev.gex.conformance.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs jobs in JVMs that are set to start fast, since none of them lives long enough to gain from anything else. */
final class Launches {
    private static final List<String> OPTIONS =
            List.of("-J-XX:+UnlockDiagnosticVMOptions", "-J-XX:-BytecodeVerificationRemote");

    private Launches() {}

    static Outcome run(Map<String, String> settings, int nodes, String... programAndArguments) {
        List<String> arguments = new ArrayList<>(OPTIONS);
        arguments.addAll(List.of(programAndArguments));
        return Commands.run(Commands.gexrun(nodes, settings, arguments));
    }
}
