package dev.gex.conformance;

import java.time.Duration;

/** How long a job may take, and what to show when it takes longer. */
final class Deadline {
    /** Below JUnit's own limit, which would end the test without a word on where the ranks are. */
    static final Duration LIMIT = Duration.ofSeconds(Long.getLong("conformance.deadline", 100));

    private Deadline() {}

    /** Returns the stack of each thread of this JVM that is in Gex or in a test. */
    static String stacks() {
        StringBuilder text = new StringBuilder();
        Thread.getAllStackTraces().forEach((thread, frames) -> {
            StringBuilder stack = new StringBuilder();
            for (StackTraceElement frame : frames) {
                stack.append("\tat ").append(frame).append('\n');
            }
            if (thread != Thread.currentThread() && stack.indexOf("dev.gex.") >= 0) {
                text.append(thread.getName()).append('\n').append(stack);
            }
        });
        return text.toString();
    }
}
