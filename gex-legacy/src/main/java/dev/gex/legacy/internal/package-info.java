/** What GASNet-1 keeps for a whole process: its one client, how far start-up has come, and each thread's sections. */
@NullMarked
package dev.gex.legacy.internal;

import org.jspecify.annotations.NullMarked;
