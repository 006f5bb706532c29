/**
 * Memory that the processes of one host all map. The core lays its inboxes and segments over it, with the same code as
 * for ranks that are threads.
 */
@NullMarked
package dev.gex.conduit.smp;

import org.jspecify.annotations.NullMarked;
