package dev.gex.legacy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HandleTableTest {
    @Test
    void aHandleThatHasBeenRemovedFindsNoOtherObject() {
        HandleTable<String> table = new HandleTable<>();
        int first = table.add("first");
        assertThat(table.get(first)).isEqualTo("first");
        assertThat(table.remove(first)).isEqualTo("first");
        table.add("second");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table.get(first))
                .withMessageContaining("handle " + first);
        assertThatIllegalArgumentException().isThrownBy(() -> table.remove(first));
        assertThat(table.size()).isOne();
    }

    @Test
    void handlesSkipZeroWhenTheyWrapAround() {
        HandleTable<String> table = new HandleTable<>(-2);
        assertThat(new int[] {table.add("a"), table.add("a")}).containsExactly(-1, 1);
    }

    @Test
    void threadsGetHandlesOfTheirOwn() {
        HandleTable<Integer> table = new HandleTable<>();
        int[] handles = IntStream.range(0, 50_000).parallel().map(table::add).toArray();
        assertThat(IntStream.range(0, handles.length).parallel().allMatch(i -> table.remove(handles[i]) == i))
                .isTrue();
        assertThat(table.size()).isZero();
    }
}
