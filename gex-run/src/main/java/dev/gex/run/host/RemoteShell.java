package dev.gex.run.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.gex.spi.Settings;
import dev.gex.spi.UserSignal;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How to start a {@link RemoteAgent} on another host. The remote command is just {@code sh}, which any login shell
 * passes on unchanged. Everything else is in a script on its standard input, where other users cannot see it.
 *
 * @param command shell words that take a host and a command, as ssh does
 * @param classPath where the agent's classes are, on every host
 * @param forwarded the variables to pass on besides those that always are
 */
public record RemoteShell(String command, String classPath, List<String> forwarded) {
    private static final String ALWAYS_FORWARDED = "(GEX_|GASNET_|FI_|LC_)\\w*|LANG|TZ";

    public static boolean isVariableName(String name) {
        return name.matches("[A-Za-z_]\\w*");
    }

    /** Quotes a word for a POSIX shell. */
    public static String quote(String word) {
        return word.matches("[\\w@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    /** Returns the names of the launcher's environment variables that other hosts get. */
    public List<String> variableNames() {
        return JvmOptions.usersEnvironment().keySet().stream()
                .filter(this::isForwarded)
                .sorted()
                .toList();
    }

    List<String> commandFor(String host) {
        return List.of("/bin/sh", "-c", "exec " + command + " \"$@\"", "gexrun", host, "sh");
    }

    /** The script is built with one char for each byte, so that no decoding can alter a value. */
    byte[] script() {
        StringBuilder script = new StringBuilder();
        forwarded.forEach(name -> script.append("unset %s\n".formatted(name)));
        Map<String, String> variables = rawEnvironment();
        JvmOptions.restore(variables);
        variables.forEach((name, value) -> {
            if (isForwarded(name)) {
                script.append("export %s=%s\n".formatted(name, quote(value)));
            }
        });
        for (String name : JvmOptions.VARIABLES) {
            script.append("[ -z \"${%1$s+set}\" ] || export %2$s%1$s=\"$%1$s\"; unset %1$s\n"
                    .formatted(name, Settings.LAUNCHER_PREFIX));
        }
        script.append("trap '' USR1 USR2; export %1$s=\"${%1$s:-%2$s}\"\n"
                .formatted(UserSignal.SUSPEND_VARIABLE, UserSignal.SPARE_NUMBER));
        script.append("cd %s || exit\n".formatted(quote(raw(System.getProperty("user.dir")))));
        script.append("set -- %s\n".formatted(quote(raw(Launch.java()))));
        script.append("[ -x \"$1\" ] || set -- java\n");
        // This hint is shown only if the agent's JVM fails to start, like all output before the greeting.
        script.append("for o in v d; do [ \"$(ulimit -$o)\" = unlimited ] ||")
                .append(" echo \"(Java may need more than this host's ulimit -$o of $(ulimit -$o) KiB)\" >&2; done\n");
        // The agent's standard output carries packets, so its JVM must print nothing there.
        script.append("exec \"$1\" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData")
                .append(" -Xms8m -XX:CompressedClassSpaceSize=32m")
                .append(" -XX:+DisplayVMOutputToStderr -Xlog:disable")
                .append(" -cp %s %s\n".formatted(quote(raw(classPath)), RemoteAgent.class.getName()));
        return script.toString().getBytes(ISO_8859_1);
    }

    private boolean isForwarded(String name) {
        return forwarded.contains(name)
                || JvmOptions.VARIABLES.contains(name)
                || (name.matches(ALWAYS_FORWARDED) && !name.startsWith(Settings.LAUNCHER_PREFIX));
    }

    private static Map<String, String> rawEnvironment() {
        Map<String, String> variables = new TreeMap<>();
        try {
            for (String entry :
                    Files.readString(Path.of("/proc/self/environ"), ISO_8859_1).split("\0", -1)) {
                int equals = entry.indexOf('=');
                if (equals > 0) {
                    variables.put(entry.substring(0, equals), entry.substring(equals + 1));
                }
            }
        } catch (IOException notLinux) {
            System.getenv().forEach((name, value) -> variables.put(name, raw(value)));
        }
        return variables;
    }

    private static String raw(String text) {
        return new String(text.getBytes(Charset.forName(System.getProperty("native.encoding"))), ISO_8859_1);
    }
}
