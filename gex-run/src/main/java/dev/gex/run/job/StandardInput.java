package dev.gex.run.job;

import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.run.host.Host;
import dev.gex.run.protocol.Daemons;
import dev.gex.spi.UserSignal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Semaphore;

/** Carries the launcher's standard input to a rank 0 that does not inherit it. */
public final class StandardInput {
    private static final int BACKGROUND_POLL_MILLIS = 200;

    // Fields of /proc/self/stat, counted from the one after the program's name.
    private static final int GROUP = 2;
    private static final int TERMINAL = 4;
    private static final int FOREGROUND_GROUP = 5;

    /** The device number of /dev/tty, which refers to a process's controlling terminal. */
    private static final long OWN_TERMINAL = 0x500;

    private final Semaphore credit = new Semaphore(1);

    /**
     * Returns whether the input is a terminal whose foreground job is another one, so that reading it would stop this
     * job.
     */
    public static boolean isInBackground() {
        try {
            String stat = Files.readString(Path.of("/proc/self/stat"), StandardCharsets.ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            long terminal = Long.parseLong(fields[TERMINAL]);
            if (terminal == 0 || fields[GROUP].equals(fields[FOREGROUND_GROUP])) {
                return false;
            }
            long device = (Long) Files.getAttribute(Path.of("/proc/self/fd/0"), "unix:rdev");
            return device == terminal || device == OWN_TERMINAL;
        } catch (IOException e) {
            return false;
        }
    }

    void forwardTo(Host host) {
        Daemons.start("gexrun-input", () -> forward(host));
    }

    /** Notes that rank 0 has taken the last piece. */
    void taken() {
        credit.release();
    }

    /** Forwards the input with one chunk in flight at a time, so that a rank that does not read blocks nothing else. */
    private void forward(Host host) throws InterruptedException {
        // With SIGTTIN ignored, a read in the background fails instead of stopping every process of the job.
        UserSignal.ignore("TTIN");
        byte[] buffer = new byte[1 << 18];
        for (int length = read(buffer); length >= 0; length = read(buffer)) {
            credit.acquire();
            host.send(ControlPacket.of(ControlKind.INPUT, 0, 0, Arrays.copyOf(buffer, length)));
        }
        host.send(ControlPacket.of(ControlKind.INPUT, 0, 0));
    }

    private static int read(byte[] buffer) throws InterruptedException {
        // It takes two failures in the foreground, since the job may have been moved there just after the first.
        for (int failures = 0; failures < 2; ) {
            try {
                return System.in.read(buffer);
            } catch (IOException e) {
                failures = 1 + failures;
                while (isInBackground()) {
                    failures = 0;
                    Thread.sleep(BACKGROUND_POLL_MILLIS);
                }
            }
        }
        // An input that cannot be read, as under nohup, counts as empty.
        return -1;
    }
}
