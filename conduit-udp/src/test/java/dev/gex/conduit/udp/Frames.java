package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;

/** Frames in which every byte follows from an id and its place, so that any damage shows. */
final class Frames {
    private Frames() {}

    static void write(long frame, int length, long id) {
        for (int at = 0; at < length; at += Long.BYTES) {
            Raw.putValue(frame + at, word(id, at), Math.min(Long.BYTES, length - at));
        }
    }

    /** Checks a frame and returns its id. */
    static long read(long frame, int length) {
        long id = Raw.getLong(frame);
        for (int at = 0; at < length; at += Long.BYTES) {
            int size = Math.min(Long.BYTES, length - at);
            long difference = Raw.getValue(frame + at, size) ^ word(id, at);
            if (frame % Long.BYTES != 0 || difference << (Long.SIZE - Byte.SIZE * size) != 0) {
                throw new AssertionError("the frame of %d bytes at 0x%x is wrong at %d".formatted(length, frame, at));
            }
        }
        return id;
    }

    private static long word(long id, int at) {
        return id + at * 0x9e37_79b9_7f4a_7c15L;
    }
}
