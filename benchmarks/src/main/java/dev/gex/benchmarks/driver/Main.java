package dev.gex.benchmarks.driver;

import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The main class of {@code benchmarks/run}. */
@Command(
        name = "benchmarks/run",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        subcommands = {Suite.class, Compare.class, Footprint.class, Runtimes.class, ScalingSuite.class})
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        CommandLine command = new CommandLine(new Main()).setExecutionExceptionHandler((problem, line, parsed) -> {
            line.getErr().println("benchmarks: " + problem.getMessage());
            return 1;
        });
        System.exit(command.execute(args));
    }
}
