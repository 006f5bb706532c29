package dev.gex.window;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.internal.memory.MappedAtomics;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import org.jspecify.annotations.Nullable;

/**
 * The factor of an accumulate, and the type of its elements. Immutable. Corresponds to {@code COMEX_ACC_*}.
 *
 * <p>In the window, an int or a float is aligned to 4 bytes and any other element to 8. Integers wrap. A complex
 * element is its real part and then its imaginary part.
 */
public final class Scale {
    /** An element type. Its ordinal goes on the wire. */
    enum Element {
        INT(4, 4, int[].class),
        LONG(8, 8, long[].class),
        FLOAT(4, 4, float[].class),
        DOUBLE(8, 8, double[].class),
        COMPLEX_FLOAT(8, 8, float[].class),
        COMPLEX_DOUBLE(16, 8, double[].class);

        final int size;
        final int alignment;
        final Class<?> arrayType;

        Element(int size, int alignment, Class<?> arrayType) {
            this.size = size;
            this.alignment = alignment;
            this.arrayType = arrayType;
        }
    }

    final Element element;

    /** An integer, or the bits of a double, which holds any float exactly. */
    final long real;

    final long imaginary;

    Scale(Element element, long real, long imaginary) {
        this.element = element;
        this.real = real;
        this.imaginary = imaginary;
    }

    /** Scales ints. */
    public static Scale ofInt(int factor) {
        return new Scale(Element.INT, factor, 0);
    }

    /** Scales longs. */
    public static Scale ofLong(long factor) {
        return new Scale(Element.LONG, factor, 0);
    }

    /** Scales floats. */
    public static Scale ofFloat(float factor) {
        return floating(Element.FLOAT, factor, 0);
    }

    /** Scales doubles. */
    public static Scale ofDouble(double factor) {
        return floating(Element.DOUBLE, factor, 0);
    }

    /** Scales pairs of floats. Each pair is updated as a whole. */
    public static Scale ofComplexFloat(float real, float imaginary) {
        return floating(Element.COMPLEX_FLOAT, real, imaginary);
    }

    /** Scales pairs of doubles. Each of the two is updated atomically by itself, so no update is ever lost. */
    public static Scale ofComplexDouble(double real, double imaginary) {
        return floating(Element.COMPLEX_DOUBLE, real, imaginary);
    }

    private static Scale floating(Element element, double real, double imaginary) {
        return new Scale(element, Double.doubleToRawLongBits(real), Double.doubleToRawLongBits(imaginary));
    }

    /**
     * Adds the scaled elements of a checked range to those at {@code target}, each by an atomic of its own. So a rank that
     * dies or is descheduled meanwhile holds up no other.
     */
    void addAtomically(long target, Span source, long from, long nbytes) {
        double re = Double.longBitsToDouble(real);
        double im = Double.longBitsToDouble(imaginary);
        for (long i = 0; i < nbytes; i += element.size) {
            long to = target + i;
            long at = from + i;
            switch (element) {
                case INT -> Raw.getAndAddInt(to, (int) real * source.getInt(at));
                case LONG -> Raw.getAndAddLong(to, real * source.getLong(at));
                case FLOAT -> addFloat(to, (float) re * source.getFloat(at));
                case DOUBLE -> addDouble(to, re * source.getDouble(at));
                case COMPLEX_FLOAT -> {
                    float x = source.getFloat(at);
                    float y = source.getFloat(at + Float.BYTES);
                    addPair(to, (float) re * x - (float) im * y, (float) re * y + (float) im * x);
                }
                case COMPLEX_DOUBLE -> {
                    double x = source.getDouble(at);
                    double y = source.getDouble(at + Double.BYTES);
                    addDouble(to, re * x - im * y);
                    addDouble(to + Double.BYTES, re * y + im * x);
                }
            }
        }
    }

    /** Does the same with plain loads and stores, for a caller that holds the part's lock. */
    void addPlainly(long target, Span source, long from, int nbytes) {
        Object base = source.base();
        long start = source.start() + from;
        int count = nbytes / element.size;
        switch (element) {
            case INT -> addInts(target, base, start, count, (int) real);
            case LONG -> addLongs(target, base, start, count, real);
            case FLOAT -> addFloats(target, base, start, count, (float) Double.longBitsToDouble(real));
            case DOUBLE -> addDoubles(target, base, start, count, Double.longBitsToDouble(real));
            case COMPLEX_FLOAT, COMPLEX_DOUBLE -> addAtomically(target, source, from, nbytes);
        }
    }

    private static void addInts(long target, @Nullable Object base, long start, int count, int factor) {
        for (int i = 0; i < count; i++) {
            long at = (long) i * Integer.BYTES;
            Raw.putInt(target + at, Raw.getInt(target + at) + factor * Raw.getInt(base, start + at));
        }
    }

    private static void addLongs(long target, @Nullable Object base, long start, int count, long factor) {
        for (int i = 0; i < count; i++) {
            long at = (long) i * Long.BYTES;
            Raw.putLong(target + at, Raw.getLong(target + at) + factor * Raw.getLong(base, start + at));
        }
    }

    private static void addFloats(long target, @Nullable Object base, long start, int count, float factor) {
        for (int i = 0; i < count; i++) {
            long at = (long) i * Float.BYTES;
            Raw.putFloat(target + at, Raw.getFloat(target + at) + factor * Raw.getFloat(base, start + at));
        }
    }

    private static void addDoubles(long target, @Nullable Object base, long start, int count, double factor) {
        for (int i = 0; i < count; i++) {
            long at = (long) i * Double.BYTES;
            Raw.putDouble(target + at, Raw.getDouble(target + at) + factor * Raw.getDouble(base, start + at));
        }
    }

    private static void addFloat(long address, float term) {
        MappedAtomics.apply(address, DataType.FLOAT, AtomicOp.ADD, Float.floatToRawIntBits(term), 0);
    }

    private static void addDouble(long address, double term) {
        MappedAtomics.apply(address, DataType.DOUBLE, AtomicOp.ADD, Double.doubleToRawLongBits(term), 0);
    }

    private static void addPair(long address, float first, float second) {
        long bits;
        long sum;
        do {
            bits = Raw.getLongVolatile(null, address);
            // Gex runs only on little-endian machines.
            long low = plus((int) bits, first);
            long high = plus((int) (bits >>> Integer.SIZE), second);
            sum = (high << Integer.SIZE) | (low & 0xffff_ffffL);
        } while (Raw.compareAndExchangeLong(address, bits, sum) != bits);
    }

    private static int plus(int bits, float term) {
        return Float.floatToRawIntBits(Float.intBitsToFloat(bits) + term);
    }

    @Override
    public String toString() {
        String factor =
                switch (element) {
                    case INT, LONG -> Long.toString(real);
                    case FLOAT, DOUBLE -> Double.toString(Double.longBitsToDouble(real));
                    case COMPLEX_FLOAT, COMPLEX_DOUBLE ->
                        Double.longBitsToDouble(real) + " + " + Double.longBitsToDouble(imaginary) + "i";
                };
        return "Scale[" + element + ", " + factor + "]";
    }
}
