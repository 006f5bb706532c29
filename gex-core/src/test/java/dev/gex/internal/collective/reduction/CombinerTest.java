package dev.gex.internal.collective.reduction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CombinerTest {
    /** More elements than are combined at a time. */
    private static final int COUNT = 700;

    @ParameterizedTest
    @EnumSource(names = {"ADD", "MULT", "MIN", "MAX"})
    void everyNanInAResultIsTheCanonicalOne(ReduceOp op) {
        long[] doubles = new long[COUNT];
        doubles[COUNT - 1] = 0xfff8_0000_0000_1234L;
        Reduction.of(DataType.DOUBLE, op).operator().combine(Memory.of(doubles.clone()), Memory.of(doubles));
        assertThat(doubles[COUNT - 1]).isEqualTo(Double.doubleToLongBits(Double.NaN));
        assertThat(Arrays.copyOf(doubles, COUNT - 1)).containsOnly(0);

        int[] floats = new int[COUNT];
        floats[COUNT - 1] = 0xffc0_1234;
        Reduction.of(DataType.FLOAT, op).operator().combine(Memory.of(floats.clone()), Memory.of(floats));
        assertThat(floats[COUNT - 1]).isEqualTo(Float.floatToIntBits(Float.NaN));
        assertThat(Arrays.copyOf(floats, COUNT - 1)).containsOnly(0);
    }
}
