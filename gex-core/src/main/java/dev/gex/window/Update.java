package dev.gex.window;

import dev.gex.internal.service.MemoryAtomics;

/** An atomic operation on one word that returns the word's former value. Its ordinal goes on the wire. */
enum Update {
    ADD_INT(Integer.BYTES),
    ADD_LONG(Long.BYTES),
    SWAP_INT(Integer.BYTES),
    SWAP_LONG(Long.BYTES),
    READ_LONG(Long.BYTES);

    private static final Update[] ALL = values();

    final int width;

    Update(int width) {
        this.width = width;
    }

    static Update withOrdinal(long ordinal) {
        return ALL[Math.toIntExact(ordinal)];
    }

    long apply(MemoryAtomics words, long offset, long operand) {
        return switch (this) {
            case ADD_INT -> words.addInt(offset, (int) operand);
            case ADD_LONG -> words.addLong(offset, operand);
            case SWAP_INT -> words.swapInt(offset, (int) operand);
            case SWAP_LONG -> words.swapLong(offset, operand);
            case READ_LONG -> words.getLong(offset);
        };
    }
}
