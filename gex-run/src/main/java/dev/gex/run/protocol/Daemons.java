package dev.gex.run.protocol;

/** Starts the threads that serve channels and pipes. None of them may keep a JVM alive. */
public final class Daemons {
    private Daemons() {}

    public static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
