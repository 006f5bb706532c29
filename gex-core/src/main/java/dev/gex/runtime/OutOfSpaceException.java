package dev.gex.runtime;

import dev.gex.GexException;

/**
 * A heap has no free range that can hold a block. The heap is unchanged, so the caller may free other blocks and try
 * again.
 */
public final class OutOfSpaceException extends GexException {
    private static final long serialVersionUID = 1;

    OutOfSpaceException(String message) {
        super(message);
    }
}
