package dev.gex.window;

import dev.gex.Memory;
import dev.gex.internal.service.MemoryAtomics;
import java.nio.ByteOrder;

/**
 * The factor of an accumulate, and the type of its elements. Immutable. Corresponds to {@code COMEX_ACC_*}.
 *
 * <p>In the window, an int or a float is aligned to 4 bytes and any other element to 8. Integers wrap. A complex
 * element is its real part and then its imaginary part.
 */
public final class Scale {
    /** An element type. Its ordinal goes on the wire. */
    enum Element {
        INT(4, 4),
        LONG(8, 8),
        FLOAT(4, 4),
        DOUBLE(8, 8),
        COMPLEX_FLOAT(8, 8),
        COMPLEX_DOUBLE(16, 8);

        final int size;
        final int alignment;

        Element(int size, int alignment) {
            this.size = size;
            this.alignment = alignment;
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
     * Adds the scaled elements of a checked range to {@code target}. It takes no lock: a rank that died or was
     * descheduled while holding one would stall every other.
     */
    void addTo(MemoryAtomics target, long offset, Memory source, long from, long nbytes) {
        double re = Double.longBitsToDouble(real);
        double im = Double.longBitsToDouble(imaginary);
        for (long i = 0; i < nbytes; i += element.size) {
            long to = offset + i;
            long at = from + i;
            switch (element) {
                case INT -> target.addInt(to, (int) real * source.getInt(at));
                case LONG -> target.addLong(to, real * source.getLong(at));
                case FLOAT -> addFloat(target, to, (float) re * source.getFloat(at));
                case DOUBLE -> addDouble(target, to, re * source.getDouble(at));
                case COMPLEX_FLOAT -> {
                    float x = source.getFloat(at);
                    float y = source.getFloat(at + Float.BYTES);
                    addFloats(target, to, (float) re * x - (float) im * y, (float) re * y + (float) im * x);
                }
                case COMPLEX_DOUBLE -> {
                    double x = source.getDouble(at);
                    double y = source.getDouble(at + Double.BYTES);
                    addDouble(target, to, re * x - im * y);
                    addDouble(target, to + Double.BYTES, re * y + im * x);
                }
            }
        }
    }

    private static void addFloat(MemoryAtomics target, long offset, float term) {
        int bits;
        do {
            bits = target.getInt(offset);
        } while (!target.replaceInt(offset, bits, plus(bits, term)));
    }

    private static void addDouble(MemoryAtomics target, long offset, double term) {
        long bits;
        do {
            bits = target.getLong(offset);
        } while (!target.replaceLong(offset, bits, Double.doubleToRawLongBits(Double.longBitsToDouble(bits) + term)));
    }

    private static void addFloats(MemoryAtomics target, long offset, float first, float second) {
        boolean firstIsLow = ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN);
        long bits;
        long sum;
        do {
            bits = target.getLong(offset);
            long low = plus((int) bits, firstIsLow ? first : second);
            long high = plus((int) (bits >>> Integer.SIZE), firstIsLow ? second : first);
            sum = (high << Integer.SIZE) | (low & 0xffff_ffffL);
        } while (!target.replaceLong(offset, bits, sum));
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
