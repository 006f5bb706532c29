/**
 * This rank's segments, and what it knows of the others'. Sends nothing.
 */
@NullMarked
package dev.gex.internal.segment;

import org.jspecify.annotations.NullMarked;
