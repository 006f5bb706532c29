package dev.gex.launch;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.libc.CStrings;
import dev.gex.libc.Libc;
import java.lang.ref.Reference;

/** Lines of ASCII on an inherited socket, which the JDK has no way to open. One thread reads; any may write. */
final class PmiSocket {
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int BUFFER_BYTES = 4096;

    private final int descriptor;
    private final Memory received = Memory.allocate(BUFFER_BYTES);
    private long position;
    private long limit;

    PmiSocket(int descriptor) {
        this.descriptor = descriptor;
    }

    synchronized void writeLine(String line) {
        Memory text = CStrings.of(line + "\n");
        long length = text.size() - 1;
        for (long sent = 0; sent < length; ) {
            // Unlike write, send refuses a file that has taken over the number of a descriptor closed on the way here.
            sent += Libc.send("write to the launcher", descriptor, text.slice(sent, length - sent), MSG_NOSIGNAL);
        }
        Reference.reachabilityFence(text);
    }

    String readLine() {
        StringBuilder line = new StringBuilder();
        for (char next = read(); next != '\n'; next = read()) {
            line.append(next);
        }
        return line.toString();
    }

    private char read() {
        if (position == limit) {
            limit = Libc.recv("read from the launcher", descriptor, received);
            position = 0;
            if (limit == 0) {
                throw new GexException("the launcher has closed its PMI connection");
            }
        }
        return (char) received.getByte(position++);
    }
}
