package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.internal.memory.Prerequisites;
import dev.gex.spi.CompilerOptions;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The command line of a JVM that is like this one. Close it once the JVMs have started. */
final class ChildCommand implements AutoCloseable {
    /** Linux refuses an argument of 128 KiB, and a character takes up to three bytes. */
    private static final int LONGEST_ARGUMENT = 40_000;

    private final List<String> words = new ArrayList<>();
    private final List<String> jvmOptions;
    private @Nullable Path argumentFile;

    /** {@code main} is the main class and its arguments. */
    ChildCommand(Class<?> program, List<String> jvmOptions, List<String> main) {
        this.jvmOptions = jvmOptions;
        String classPath = ChildClassPath.of(program);
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.addAll(
                List.of("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "--enable-native-access=ALL-UNNAMED"));
        words.addAll(List.of("-cp", classPath.length() > LONGEST_ARGUMENT ? throughFile(classPath) : classPath));
        List<String> ours = Prerequisites.hasModule("java.management")
                ? ManagementFactory.getRuntimeMXBean().getInputArguments()
                : List.of();
        List<String> options = ChildOptions.of(ours, jvmOptions);
        words.addAll(CompilerOptions.beside(options));
        words.addAll(options);
        words.addAll(main);
    }

    ProcessBuilder builder() {
        ProcessBuilder builder = new ProcessBuilder(words);
        ChildOptions.filter(builder.environment(), jvmOptions);
        return builder;
    }

    /** Writes an argument to a file, and returns the word that makes {@code java} read it from there. */
    private String throughFile(String argument) {
        String escaped = argument.replace("\\", "\\\\")
                .replace("\"", "\\\"")
                .replace("\n", "\\n")
                .replace("\r", "\\r");
        try {
            argumentFile = Files.createTempFile("gex-class-path", null);
            Files.writeString(
                    argumentFile, '"' + escaped + '"', Charset.forName(System.getProperty("native.encoding")));
            return "@" + argumentFile;
        } catch (IOException e) {
            close();
            throw new GexException("Gex.startProcesses: cannot write the long class path to a file: " + e, e);
        }
    }

    @Override
    public void close() {
        if (argumentFile != null) {
            argumentFile.toFile().delete();
        }
    }
}
