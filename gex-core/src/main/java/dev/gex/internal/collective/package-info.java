/**
 * Operations that a whole team takes part in.
 */
@NullMarked
package dev.gex.internal.collective;

import org.jspecify.annotations.NullMarked;
