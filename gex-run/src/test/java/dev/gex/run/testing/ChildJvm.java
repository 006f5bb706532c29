package dev.gex.run.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.run.Gexrun;
import dev.gex.run.host.Launch;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/**
 * Builds the commands for the JVMs that tests start. Loading classes is much of such a JVM's work, so they all map one
 * class-data archive, which is made when a test first asks for a command.
 */
public final class ChildJvm {
    /** Most of these JVMs end before the optimizing compiler could repay its cost. */
    public static final List<String> QUICK_COMPILER = List.of("-XX:TieredStopAtLevel=1");

    private static final List<String> SMALL = List.of("-XX:+UseSerialGC", "-Xms32m", "-XX:-UsePerfData");
    private static final Path FOLDER = Path.of("target", "child-jvm").toAbsolutePath();
    private static final Path ARCHIVE = FOLDER.resolve("classes.jsa");
    private static final String CLASS_PATH;

    static {
        try {
            Files.createDirectories(FOLDER);
            CLASS_PATH = classPathOfJars();
            makeArchive();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError("interrupted while " + ARCHIVE + " was made", e);
        }
    }

    private ChildJvm() {}

    /** Returns the start of a command for a JVM on the tests' class path. More options and a main class may follow. */
    public static List<String> java() {
        return java(options(QUICK_COMPILER));
    }

    /** Returns the start of a gexrun command, with JVM options for the launcher and for its ranks. */
    public static List<String> gexrun(List<String> launcherOptions, List<String> rankOptions) {
        List<String> command = java();
        command.addAll(launcherOptions);
        command.add(Gexrun.class.getName());
        options(rankOptions).forEach(option -> command.add("-J" + option));
        return command;
    }

    private static List<String> java(List<String> options) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of("-cp", CLASS_PATH));
        return command;
    }

    private static List<String> options(List<String> more) {
        List<String> options = new ArrayList<>(SMALL);
        // A JVM whose options do not suit the archive runs without it. Its log would spoil the output that tests read.
        options.addAll(List.of("-XX:SharedArchiveFile=" + ARCHIVE, "-Xlog:disable"));
        options.addAll(more);
        return options;
    }

    /** Returns the tests' class path with a jar in place of each folder, since only a jar's classes can be archived. */
    private static String classPathOfJars() {
        ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
        List<String> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (Files.isDirectory(Path.of(entry))) {
                String jar = FOLDER.resolve(jars.size() + ".jar").toString();
                assertThat(tool.run(System.out, System.err, "-cf0", jar, "-C", entry, "."))
                        .isZero();
                jars.add(jar);
            } else if (Files.exists(Path.of(entry))) {
                jars.add(entry);
            }
        }
        return String.join(File.pathSeparator, jars);
    }

    private static void makeArchive() throws IOException, InterruptedException {
        Files.deleteIfExists(ARCHIVE);
        List<String> command = java(SMALL);
        command.addAll(QUICK_COMPILER);
        command.addAll(Launch.requiredFlags());
        command.addAll(List.of("-XX:ArchiveClassesAtExit=" + ARCHIVE, TrainingRun.class.getName(), FOLDER.toString()));
        Path log = FOLDER.resolve("training.log");
        Process training = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            training.getOutputStream().close();
            assertThat(training.waitFor())
                    .as("the status of the run that wrote %s", log)
                    .isZero();
        } finally {
            training.destroyForcibly();
        }
    }
}
