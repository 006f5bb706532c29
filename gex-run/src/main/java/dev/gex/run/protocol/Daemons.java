package dev.gex.run.protocol;

/** Starts the threads that serve channels and pipes. None of them may keep a JVM alive. */
public final class Daemons {
    private Daemons() {}

    /** What a thread does. An interrupt ends it. */
    public interface Work {
        void run() throws InterruptedException;
    }

    public static Thread start(String name, Work work) {
        Thread thread = new Thread(name) {
            @Override
            public void run() {
                try {
                    work.run();
                } catch (InterruptedException e) {
                    interrupt();
                }
            }
        };
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
