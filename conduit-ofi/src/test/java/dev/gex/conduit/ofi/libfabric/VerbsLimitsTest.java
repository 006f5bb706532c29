package dev.gex.conduit.ofi.libfabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class VerbsLimitsTest {
    @Test
    void onlyBothValuesOfNoneMeanThatThereIsNoAdapter() {
        assertThat(new VerbsLimits(Integer.MAX_VALUE, 0).isNone()).isTrue();
        assertThat(new VerbsLimits(32_767, 0).isNone()).isFalse();
        assertThat(new VerbsLimits(Integer.MAX_VALUE, 4096).isNone()).isFalse();
    }

    @Test
    void theFirstAdapterSetsTheLimitsAndLaterOnesOnlyLowerThem() {
        VerbsLimits first = VerbsLimits.NONE.and(32_767, 4096);
        assertThat(first).isEqualTo(new VerbsLimits(32_767, 4096));
        assertThat(first.and(1 << 20, 0).and(1 << 20, 8192)).isEqualTo(new VerbsLimits(32_767, 0));
    }

    @Test
    void anAdapterThatLibibverbsDoesNotListHasNoLimits() {
        assertThat(VerbsLimits.of(List.of("gex_absent")).isNone()).isTrue();
    }
}
