/**
 * The join channel, which does a launcher's work for ranks that have none. Every rank keeps a TCP connection to one
 * coordinator, at first rank 0, which passes on exchanges and news of failures. If it fails, the lowest living rank takes
 * over.
 *
 * <p>It uses no other internal package.
 */
@NullMarked
package dev.gex.internal.join;

import org.jspecify.annotations.NullMarked;
