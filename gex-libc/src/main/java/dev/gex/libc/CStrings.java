package dev.gex.libc;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import java.nio.charset.StandardCharsets;

/** Text that ends in a zero byte. */
public final class CStrings {
    private CStrings() {}

    /** Copies text to native memory. Keep the result reachable while C uses its address. */
    public static Memory of(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        Memory copy = Memory.allocate(bytes.length + 1L);
        Memory.of(bytes).copyTo(0, copy, 0, bytes.length);
        return copy;
    }

    /** Reads the text at an address. A null pointer gives no text. */
    public static String read(long address) {
        int length = 0;
        while (address != 0 && Raw.getByte(address + length) != 0) {
            length++;
        }
        byte[] bytes = new byte[length];
        Memory.unsafeWrap(address, length).copyTo(0, Memory.of(bytes), 0, length);
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
