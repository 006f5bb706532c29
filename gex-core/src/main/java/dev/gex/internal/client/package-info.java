/**
 * Puts the parts together: start-up, the objects that users hold, and shutdown.
 */
@NullMarked
package dev.gex.internal.client;

import org.jspecify.annotations.NullMarked;
