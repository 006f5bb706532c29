package dev.gex.internal.client;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.nio.ByteBuffer;

/**
 * Tells whether {@code close} was called because an exception is leaving a {@code try} block. Then the other ranks may
 * be waiting for something that this one will never do, and waiting for them in turn would hide the exception for good.
 *
 * <p>Java does not tell a resource why it is closed. But compilers give the exceptional path its own copy of the call,
 * followed by a rethrow, and the caller's class file shows that. In any doubt the answer is no.
 */
final class Unwinding {
    /** Allows for a runtime's own {@code close} and a helper or two between the {@code try} block and ours. */
    private static final int FRAMES = 4;

    private static final int ALOAD = 0x19;
    private static final int ALOAD_0 = 0x2a;
    private static final int ALOAD_3 = 0x2d;
    private static final int GOTO = 0xa7;
    private static final int INVOKEINTERFACE = 0xb9;
    private static final int ATHROW = 0xbf;

    private Unwinding() {}

    static boolean isUnderWay() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.dropWhile(frame -> frame.getClassName().startsWith("dev.gex.internal."))
                        .limit(FRAMES)
                        .anyMatch(Unwinding::rethrowsNext));
    }

    private static boolean rethrowsNext(StackFrame frame) {
        Class<?> type = frame.getDeclaringClass();
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return file != null && rethrowsAfter(codeOf(new DataInputStream(file), frame), frame.getByteCodeIndex());
        } catch (IOException | IndexOutOfBoundsException unreadable) {
            return false;
        }
    }

    private static boolean rethrowsAfter(ByteBuffer code, int call) {
        int next = call + (opcode(code, call) == INVOKEINTERFACE ? 5 : 3);
        if (opcode(code, next) == GOTO) {
            next += code.getShort(next + 1);
        }
        int load = opcode(code, next);
        boolean compact = load >= ALOAD_0 && load <= ALOAD_3;
        return (compact || load == ALOAD) && opcode(code, next + (compact ? 1 : 2)) == ATHROW;
    }

    private static int opcode(ByteBuffer code, int index) {
        return Byte.toUnsignedInt(code.get(index));
    }

    /** Reads a class file, as chapter 4 of the JVM specification lays it out, as far as one method's code. */
    private static ByteBuffer codeOf(DataInputStream in, StackFrame frame) throws IOException {
        in.skipNBytes(8);
        String[] texts = readConstants(in);
        in.skipNBytes(6);
        in.skipNBytes(2L * in.readUnsignedShort());
        for (int fieldsThenMethods = 0; fieldsThenMethods < 2; fieldsThenMethods++) {
            for (int members = in.readUnsignedShort(); members > 0; members--) {
                in.skipNBytes(2);
                String member = texts[in.readUnsignedShort()] + texts[in.readUnsignedShort()];
                for (int attributes = in.readUnsignedShort(); attributes > 0; attributes--) {
                    String name = texts[in.readUnsignedShort()];
                    byte[] content = in.readNBytes(in.readInt());
                    if ("Code".equals(name) && member.equals(frame.getMethodName() + frame.getDescriptor())) {
                        return ByteBuffer.wrap(content).position(8).slice();
                    }
                }
            }
        }
        throw new IOException("no code for " + frame);
    }

    private static String[] readConstants(DataInputStream in) throws IOException {
        String[] texts = new String[in.readUnsignedShort()];
        int index = 1;
        while (index < texts.length) {
            int tag = in.readUnsignedByte();
            switch (tag) {
                case 1 -> texts[index] = in.readUTF();
                case 7, 8, 16, 19, 20 -> in.skipNBytes(2);
                case 15 -> in.skipNBytes(3);
                case 3, 4, 9, 10, 11, 12, 17, 18 -> in.skipNBytes(4);
                case 5, 6 -> in.skipNBytes(8);
                default -> throw new IOException("unknown constant " + tag);
            }
            index += tag == 5 || tag == 6 ? 2 : 1;
        }
        return texts;
    }
}
