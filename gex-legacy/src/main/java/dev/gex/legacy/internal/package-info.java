/** What GASNet-1 keeps for a whole process: its one client, its start and end, and each thread's locks. */
@NullMarked
package dev.gex.legacy.internal;

import org.jspecify.annotations.NullMarked;
