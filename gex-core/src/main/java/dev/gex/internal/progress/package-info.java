/**
 * Who may act and how they wait: the client's dispatch lock, polling, sleeping and waking, its health, and events.
 * Knows no message.
 */
@NullMarked
package dev.gex.internal.progress;

import org.jspecify.annotations.NullMarked;
