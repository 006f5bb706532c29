package dev.gex;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryTest {
    private static final int SIZE = 32;

    /** Each has {@link #SIZE} bytes. */
    static Stream<Memory> everyKind() {
        return Stream.of(
                Memory.of(new byte[32]),
                Memory.of(new short[16]),
                Memory.of(new char[16]),
                Memory.of(new int[8]),
                Memory.of(new float[8]),
                Memory.of(new long[4]),
                Memory.of(new double[4]),
                Memory.of(ByteBuffer.allocate(50).position(3).limit(35)),
                Memory.of(ByteBuffer.allocateDirect(50).slice(5, 32)),
                Memory.of(new UnsafeBuffer(new byte[50], 7, 32)),
                Memory.of(new UnsafeBuffer(ByteBuffer.allocateDirect(50), 9, 32)),
                Memory.of(new ExpandableArrayBuffer(32)),
                Memory.allocate(32),
                Memory.allocate(64).slice(1, 32));
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void everyTypeIsLaidOutAsABufferInNativeOrderWouldDo(Memory memory) {
        ByteBuffer model = ByteBuffer.allocate(SIZE).order(ByteOrder.nativeOrder());
        model.put(0, (byte) -2).putShort(1, (short) -3).putChar(3, 'x').putInt(5, -5);
        model.putLong(9, Long.MIN_VALUE + 6).putFloat(17, 7.5f).putDouble(24, -8.25);
        memory.putByte(0, (byte) -2);
        memory.putShort(1, (short) -3);
        memory.putChar(3, 'x');
        memory.putInt(5, -5);
        memory.putLong(9, Long.MIN_VALUE + 6);
        memory.putFloat(17, 7.5f);
        memory.putDouble(24, -8.25);

        assertThat(bytesOf(memory)).isEqualTo(model.array());
        assertThat(List.<Object>of(memory.getByte(0), memory.getShort(1), memory.getChar(3), memory.getInt(5)))
                .containsExactly((byte) -2, (short) -3, 'x', -5);
        assertThat(List.<Object>of(memory.getLong(9), memory.getFloat(17), memory.getDouble(24)))
                .containsExactly(Long.MIN_VALUE + 6, 7.5f, -8.25);
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void noAccessLeavesTheMemoryEvenByOverflow(Memory memory) {
        Memory other = Memory.allocate(64);
        for (long offset : new long[] {-1, SIZE - 7, SIZE + 1, 1L << 32, Long.MAX_VALUE - 3, Long.MIN_VALUE}) {
            List<ThrowingCallable> calls = List.of(
                    () -> memory.getLong(offset),
                    () -> memory.putDouble(offset, 1),
                    () -> memory.getInt(offset + (offset == SIZE - 7 ? 4 : 0)),
                    () -> memory.putLongVolatile(offset, 1),
                    () -> memory.slice(offset, 8),
                    () -> memory.fill(offset, 8, (byte) 1),
                    () -> memory.copyTo(offset, other, 0, 8),
                    () -> other.copyTo(0, memory, offset, 8),
                    () -> memory.asByteBuffer(offset, 8));
            calls.forEach(call ->
                    assertThatIndexOutOfBoundsException().isThrownBy(call).withMessageContaining("32 bytes"));
        }
        assertThatIndexOutOfBoundsException().isThrownBy(() -> memory.slice(8, -1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> memory.slice(8, Long.MAX_VALUE));
        assertThat(memory.slice(SIZE, 0).size()).isZero();
        assertThat(bytesOf(memory)).containsOnly(0);
    }

    @Test
    void aViewSharesTheBytesThatItWasMadeFrom() {
        byte[] array = new byte[16];
        ByteBuffer buffer = ByteBuffer.wrap(array).slice(2, 12).position(1);
        Memory memory = Memory.of(buffer);
        buffer.position(5);
        memory.putByte(0, (byte) 1);
        memory.asByteBuffer(1, 1).put((byte) 2);
        memory.asAgronaBuffer(2, 1).putByte(0, (byte) 3);
        Memory.of(memory.asAgronaBuffer(3, 1)).putByte(0, (byte) 4);
        assertThat(array).startsWith(0, 0, 0, 1, 2, 3, 4, 0);

        Memory offHeap = Memory.allocate(16);
        Memory.of(offHeap.asAgronaBuffer(8, 8)).putLong(0, 5);
        assertThat(offHeap.asByteBuffer(8, 8).getLong()).isEqualTo(5);
        assertThat(Memory.unsafeWrap(offHeap.address() + 8, 8).getLong(0)).isEqualTo(5);
        assertThat(offHeap.address() % 64).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 1000, 9 << 20})
    void aCopyMayOverlapInEitherDirection(int nbytes) {
        for (int shift : new int[] {-3, 3}) {
            byte[] model = new byte[nbytes + 6];
            new Random(1).nextBytes(model);
            Memory onHeap = Memory.of(model.clone());
            Memory offHeap = Memory.allocate(model.length);
            onHeap.copyTo(0, offHeap, 0, model.length);
            System.arraycopy(model, 3, model, 3 + shift, nbytes);
            for (Memory memory : List.of(onHeap, offHeap)) {
                memory.copyTo(3, memory, 3 + shift, nbytes);
                assertThat(Arrays.mismatch(bytesOf(memory), model)).isEqualTo(-1);
            }
        }
    }

    @Test
    void aReadOnlyBufferStaysReadOnlyThroughEveryView() {
        for (ByteBuffer buffer : List.of(ByteBuffer.allocate(8), ByteBuffer.allocateDirect(8))) {
            Memory memory = Memory.of(buffer.put(0, (byte) 9).asReadOnlyBuffer());
            assertThat(memory.getByte(0)).isEqualTo((byte) 9);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> memory.slice(0, 4).putInt(0, 1));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Memory.allocate(8).copyTo(0, memory, 0, 8));
            assertThatIllegalArgumentException().isThrownBy(() -> memory.asAgronaBuffer(0, 8));
            assertThat(memory.asByteBuffer(0, 8).isReadOnly()).isTrue();
        }
    }

    @Test
    void whatCannotBeDoneSafelyIsRefused() {
        Memory offHeap = Memory.allocate(16);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> offHeap.getLongVolatile(4))
                .withMessageContaining("aligned");
        assertThatIllegalArgumentException().isThrownBy(() -> offHeap.putIntVolatile(2, 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Memory.of(new UnsafeBuffer(offHeap.address(), 8)))
                .withMessageContaining("unsafeWrap");
        assertThatIllegalArgumentException().isThrownBy(() -> Memory.unsafeWrap(0, 8));
        assertThatIllegalArgumentException().isThrownBy(() -> Memory.allocate(-1));
        assertThatIllegalStateException().isThrownBy(() -> Memory.of(new int[2]).address());
        assertThatIllegalStateException().isThrownBy(() -> Memory.of(new int[2]).asByteBuffer(0, 8));
        assertThatThrownBy(() -> Memory.allocate(Long.MAX_VALUE))
                .isInstanceOf(GexException.class)
                .hasMessageContaining(String.valueOf(Long.MAX_VALUE));
    }

    /** The C library unmaps a block this large when it is freed, so a view that failed to hold it would fault. */
    @Test
    void aSliceOrABufferKeepsNativeMemoryAlive() throws InterruptedException {
        int size = 40 << 20;
        Memory slice = Memory.allocate(size).slice(size - 8, 8);
        ByteBuffer buffer = Memory.allocate(size).asByteBuffer(size - 16, 16).slice(8, 8);
        slice.putLong(0, 1);
        buffer.putLong(0, 2);
        for (int i = 0; i < 3; i++) {
            System.gc();
            Thread.sleep(10);
        }
        assertThat(slice.getLong(0)).isEqualTo(1);
        assertThat(buffer.getLong(0)).isEqualTo(2);
    }

    private static byte[] bytesOf(Memory memory) {
        byte[] bytes = new byte[(int) memory.size()];
        memory.copyTo(0, Memory.of(bytes), 0, bytes.length);
        return bytes;
    }

    @Test
    void bulkCopiesCountInElements() {
        Memory memory = Memory.allocate(35);
        memory.putDoubles(1, new double[] {9, 1.5, 2.5, 3.5}, 1, 3);
        double[] back = new double[4];
        memory.getDoubles(2, back, 1, 2);

        assertThat(memory.getDouble(8)).isEqualTo(1.5);
        assertThat(back).containsExactly(0, 2.5, 3.5, 0);
        assertThatThrownBy(() -> memory.getInts(7, new int[2], 0, 2))
                .hasMessage("getInts: 2 elements from index 7 are outside the source of 8 elements");
        assertThatThrownBy(() -> memory.putLongs(1L << 61, new long[1], 0, 1))
                .isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void nativeAccessesAreCheckedAtEveryAlignment() {
        Memory memory = Memory.allocate(20);
        memory.putLong(12, 7);

        assertThat(memory.getLong(12)).isEqualTo(7);
        for (long offset : new long[] {13, 16, -8, -1, 1L << 35, (1L << 35) + 8, Long.MIN_VALUE, Long.MAX_VALUE}) {
            assertThatThrownBy(() -> memory.getLong(offset)).isInstanceOf(IndexOutOfBoundsException.class);
        }
    }
}
