package dev.gex.run;

import dev.gex.run.host.Launch;
import dev.gex.run.host.LocalHost;
import dev.gex.run.job.Job;
import dev.gex.run.job.Policy;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Starts a job, and returns its status. */
@Command(name = "gexrun", mixinStandardHelpOptions = true, version = "gexrun 0.1.0")
public final class Gexrun {
    @Option(names = {"-n", "-np"})
    private int ranks = 1;

    @Option(names = "--conduit")
    private String conduit = "";

    @Option(names = "-cp")
    private String classPath = ".";

    @Option(names = "--keep-going")
    private boolean keepGoing;

    @Option(names = "-J")
    private List<String> jvmOptions = new ArrayList<>();

    @Parameters(arity = "1..*")
    private List<String> words = new ArrayList<>();

    private Gexrun() {}

    public static void main(String[] args) throws InterruptedException {
        Gexrun gexrun = new Gexrun();
        try {
            CommandLine line = new CommandLine(gexrun)
                    .setStopAtPositional(true)
                    .setExpandAtFiles(false)
                    .setOverwrittenOptionsAllowed(true);
            System.exit(CommandLine.printHelpIfRequested(line.parseArgs(args)) ? 0 : gexrun.run());
        } catch (Refusal | CommandLine.ParameterException e) {
            System.err.println("gexrun: " + e.getMessage());
            System.exit(2);
        }
    }

    private int run() throws InterruptedException {
        UserProgram program = new UserProgram(words.get(0), words.subList(1, words.size()), ClassPath.parse(classPath));
        Map<String, String> variables = conduit.isEmpty() ? Map.of() : Map.of("GEX_CONDUIT", conduit);
        Launch launch = new Launch(0, ranks, ranks, program.classPath().text(), jvmOptions, variables, words.get(0));
        Policy policy = new Policy(keepGoing, Duration.ofSeconds(3), null, false);
        return new Job(List.of(new LocalHost(launch, Redirect.INHERIT)), policy).run(program::prepare);
    }
}
