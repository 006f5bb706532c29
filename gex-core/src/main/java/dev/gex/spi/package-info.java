/** What a transport or a launcher provides to the core. It is exported to Gex's own modules alone, and may change. */
@NullMarked
package dev.gex.spi;

import org.jspecify.annotations.NullMarked;
