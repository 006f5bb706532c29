package dev.gex.run.rank;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Comparator;
import java.util.Map;

/** Stack traces as text, for the launcher to show. */
final class Traces {
    private Traces() {}

    static String of(Throwable thrown) {
        StringWriter text = new StringWriter();
        thrown.printStackTrace(new PrintWriter(text));
        return text.toString();
    }

    /**
     * Returns the stack traces of the threads that may be running the program, leaving out the JVM's and gexrun's own.
     */
    static String ofThreads() {
        StringBuilder text = new StringBuilder();
        Thread.getAllStackTraces().entrySet().stream()
                .filter(entry -> isOfInterest(entry.getKey(), entry.getValue()))
                .sorted(Map.Entry.comparingByKey(Comparator.comparing(Thread::isDaemon)))
                .forEach(entry -> {
                    text.append("  thread \"%s\"%n".formatted(entry.getKey().getName()));
                    for (StackTraceElement frame : entry.getValue()) {
                        text.append("\tat ").append(frame).append('\n');
                    }
                });
        return text.toString();
    }

    private static boolean isOfInterest(Thread thread, StackTraceElement[] frames) {
        if (thread.getName().startsWith("gexrun-")) {
            return false;
        }
        for (StackTraceElement frame : frames) {
            if (!thread.isDaemon() || !"java.base".equals(frame.getModuleName())) {
                return true;
            }
        }
        return false;
    }
}
