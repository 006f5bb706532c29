/**
 * Calls into C, through jffi, the lower layer of JNR-FFI.
 *
 * <p>JNR-FFI's own {@code LibraryLoader} is not used. On x86-64 its stubs pass garbage as a sixth integer argument,
 * which {@code mmap} and others have, and binding an interface adds a third of a second to start-up.
 */
@NullMarked
package dev.gex.libc;

import org.jspecify.annotations.NullMarked;
