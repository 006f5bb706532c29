/**
 * The steps of a collective set-up call, which succeed on every rank or fail on every rank, and the messages that the
 * ranks exchange in them.
 *
 * <p>It uses no other internal package.
 */
@NullMarked
package dev.gex.internal.setup;

import org.jspecify.annotations.NullMarked;
