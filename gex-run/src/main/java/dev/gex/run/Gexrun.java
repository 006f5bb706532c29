package dev.gex.run;

import dev.gex.run.Placement.Share;
import dev.gex.run.host.Host;
import dev.gex.run.host.Launch;
import dev.gex.run.host.LocalHost;
import dev.gex.run.host.RemoteHost;
import dev.gex.run.host.RemoteShell;
import dev.gex.run.job.Job;
import dev.gex.run.job.Policy;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.InvalidPathException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import picocli.CommandLine;

/** Starts a job, and exits with its status. */
public final class Gexrun {
    /** The status when nothing was run. */
    private static final int REFUSED = 2;

    private final Options options;

    private Gexrun(Options options) {
        this.options = options;
    }

    public static void main(String[] args) throws InterruptedException {
        System.exit(run(args));
    }

    private static int run(String[] args) throws InterruptedException {
        Options options = new Options();
        CommandLine parser = new CommandLine(options)
                .setStopAtPositional(true)
                .setExpandAtFiles(false)
                .setAllowOptionsAsOptionParameters(true)
                .setOverwrittenOptionsAllowed(true);
        try {
            parser.parseArgs(args);
            if (options.help) {
                parser.setSeparator(" ").usage(System.out);
                return 0;
            }
            return new Gexrun(options).obey();
        } catch (CommandLine.ParameterException e) {
            System.err.println("gexrun: " + e.getMessage() + "; see gexrun --help");
        } catch (Refusal | InvalidPathException e) {
            System.err.println("gexrun: " + e.getMessage());
        }
        return REFUSED;
    }

    private int obey() throws InterruptedException {
        if (options.printVersion) {
            return print("gexrun " + Options.version());
        }
        if (options.printClassPath || options.printFlags) {
            if (!options.words.isEmpty() || (options.printClassPath && options.printFlags)) {
                throw new Refusal("--classpath and --jvm-flags only print, one at a time; -cp sets a class path");
            }
            return print(
                    options.printFlags
                            ? String.join(" ", Launch.requiredFlags())
                            : ClassPath.ofLauncher().text());
        }
        if (options.info) {
            return launch(List.of(Info.class.getName()), Placement.here(1, 1));
        }
        if (options.words.isEmpty()) {
            throw new Refusal("no program to run; see gexrun --help");
        }
        return launch(options.words, options.placement());
    }

    private int launch(List<String> words, Placement placement) throws InterruptedException {
        UserProgram program =
                new UserProgram(words.get(0), words.subList(1, words.size()), ClassPath.parse(options.classPath));
        Policy policy = options.policy();
        RemoteShell shell = options.remoteShell();
        List<Host> hosts = new ArrayList<>();
        for (Share share : placement.shares()) {
            Launch launch = new Launch(
                    share.firstRank(),
                    share.count(),
                    placement.size(),
                    program.classPath().text(),
                    options.jvmOptions,
                    variables(policy),
                    words.get(0));
            hosts.add(
                    share.isHere()
                            ? new LocalHost(launch, Redirect.INHERIT)
                            : new RemoteHost(share.host(), launch, shell));
        }
        if (options.dryRun || options.verbose.length > 0) {
            printPlan(options.dryRun ? System.out : System.err, placement, shell, hosts.get(0));
        }
        if (options.dryRun) {
            return 0;
        }
        placement.refuseLoopback();
        return new Job(hosts, policy).run(program::prepare);
    }

    private Map<String, String> variables(Policy policy) {
        Map<String, String> variables = new TreeMap<>();
        if (!options.conduit.isEmpty()) {
            variables.put("GEX_CONDUIT", options.conduit);
        }
        // Otherwise the tables would leave out every put and get through shared memory.
        if (policy.stats() && System.getenv().getOrDefault("GEX_STATS", "").isBlank()) {
            variables.put("GEX_STATS", "yes");
        }
        return variables;
    }

    private void printPlan(PrintStream out, Placement placement, RemoteShell shell, Host first) {
        for (Share share : placement.shares()) {
            int last = share.firstRank() + share.count() - 1;
            String ranks = share.count() == 1 ? "rank " + last : "ranks " + share.firstRank() + "-" + last;
            out.println(share.host() + ": " + ranks);
        }
        if (!placement.shares().stream().allMatch(Share::isHere)) {
            out.println("remote shell: " + shell.command());
            out.println("forwarded variables: " + String.join(" ", shell.variableNames()));
        }
        first.launch().variables().forEach((name, value) -> out.println("variable: " + name + "=" + value));
        out.println("JVM of rank 0: " + quoted(first.launch().command()));
        out.println("program: " + quoted(options.words));
    }

    private static String quoted(List<String> words) {
        return words.stream().map(RemoteShell::quote).collect(Collectors.joining(" "));
    }

    private static int print(String line) {
        System.out.println(line);
        return 0;
    }
}
