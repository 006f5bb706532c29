package dev.gex.internal.collective.reduction;

import dev.gex.Reduction;
import java.util.Objects;

/** A reduction with a user's operator. */
public record UserReduction(int elementSize, boolean isCommutative, Operator operator) implements Reduction {
    public UserReduction {
        Objects.requireNonNull(operator, "operator");
        if (elementSize < 1) {
            throw new IllegalArgumentException(
                    "Reduction.of: the element size is %d, but must be at least 1".formatted(elementSize));
        }
    }
}
