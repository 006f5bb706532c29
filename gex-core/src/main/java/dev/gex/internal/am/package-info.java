/**
 * Users' Active Messages: sending them, and running their handlers.
 */
@NullMarked
package dev.gex.internal.am;

import org.jspecify.annotations.NullMarked;
