package dev.gex.run.job;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;

/** The launcher's standard output and error. One lock covers both, since they often lead to the same place. */
final class Console {
    private static final int LAUNCHER = -1;
    private static final int NOBODY = -2;

    private final OutputStream[] streams = {
        new FileOutputStream(FileDescriptor.out), new FileOutputStream(FileDescriptor.err)
    };

    /** For each stream, who has left a line unfinished. */
    private final int[] unfinished = {NOBODY, NOBODY};

    /** Writes to the descriptor 1 or 2, and says whether that is still open. */
    synchronized boolean write(int rank, int descriptor, byte[] lines) {
        int index = descriptor - 1;
        try {
            if (unfinished[index] != NOBODY && unfinished[index] != rank) {
                streams[index].write('\n');
            }
            streams[index].write(lines);
            unfinished[index] = lines[lines.length - 1] == '\n' ? NOBODY : rank;
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    void say(String message) {
        write(LAUNCHER, 2, ("gexrun: " + message.stripTrailing() + "\n").getBytes(Charset.defaultCharset()));
    }
}
