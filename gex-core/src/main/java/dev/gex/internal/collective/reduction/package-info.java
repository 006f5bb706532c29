/**
 * Reductions: the built-in operators' kernels, and the wrapper of a user's operator.
 *
 * <p>It may use {@code memory}.
 */
@NullMarked
package dev.gex.internal.collective.reduction;

import org.jspecify.annotations.NullMarked;
