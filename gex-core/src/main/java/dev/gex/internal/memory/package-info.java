/**
 * Local memory: the checked view that users hold, and the one class that touches raw bytes.
 */
@NullMarked
package dev.gex.internal.memory;

import org.jspecify.annotations.NullMarked;
