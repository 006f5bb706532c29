package dev.gex;

/** The built-in element types of atomics and reductions. Corresponds to {@code GEX_DT_*}. */
public enum DataType {
    I32(Integer.BYTES),
    U32(Integer.BYTES),
    I64(Long.BYTES),
    U64(Long.BYTES),
    FLOAT(Float.BYTES),
    DOUBLE(Double.BYTES);

    private final int size;

    DataType(int size) {
        this.size = size;
    }

    /** Returns the size of one element in bytes. */
    public int size() {
        return size;
    }
}
