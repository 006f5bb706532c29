package dev.gex.legacy;

import static dev.gex.LocalCompletion.DEFER;
import static dev.gex.legacy.Lists.indexed;
import static dev.gex.legacy.Lists.requireMemory;
import static dev.gex.legacy.Lists.strided;
import static dev.gex.legacy.Lists.vector;

import dev.gex.Event;
import dev.gex.Memory;

/**
 * The vector, indexed and strided calls. The metadata arrays may be changed as soon as a call returns, but a put's
 * source may not be changed until the put is complete.
 */
@SuppressWarnings("checkstyle:MethodName")
abstract class VisCalls extends MemsetCalls {
    VisCalls() {}

    /** A vector put. The two lists may be divided into pieces differently, but must have the same total length. */
    public static void gasnet_putv_bulk(
            int dstnode, int dstcount, gasnet_memvec_t[] dstlist, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_putv_bulk", dstnode, dstcount, dstlist, srccount, srclist)
                .put();
    }

    /** Starts a {@code gasnet_putv_bulk}. */
    public static Event gasnet_putv_nb_bulk(
            int dstnode, int dstcount, gasnet_memvec_t[] dstlist, int srccount, gasnet_memvec_t[] srclist) {
        return vector("gasnet_putv_nb_bulk", dstnode, dstcount, dstlist, srccount, srclist)
                .putNb(DEFER);
    }

    /** Starts an implicit {@code gasnet_putv_bulk}. */
    public static void gasnet_putv_nbi_bulk(
            int dstnode, int dstcount, gasnet_memvec_t[] dstlist, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_putv_nbi_bulk", dstnode, dstcount, dstlist, srccount, srclist)
                .putNbi(DEFER);
    }

    /** A vector get, with lists as for {@code gasnet_putv_bulk}. */
    public static void gasnet_getv_bulk(
            int dstcount, gasnet_memvec_t[] dstlist, int srcnode, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_getv_bulk", srcnode, srccount, srclist, dstcount, dstlist)
                .get();
    }

    /** Starts a {@code gasnet_getv_bulk}. */
    public static Event gasnet_getv_nb_bulk(
            int dstcount, gasnet_memvec_t[] dstlist, int srcnode, int srccount, gasnet_memvec_t[] srclist) {
        return vector("gasnet_getv_nb_bulk", srcnode, srccount, srclist, dstcount, dstlist)
                .getNb();
    }

    /** Starts an implicit {@code gasnet_getv_bulk}. */
    public static void gasnet_getv_nbi_bulk(
            int dstcount, gasnet_memvec_t[] dstlist, int srcnode, int srccount, gasnet_memvec_t[] srclist) {
        vector("gasnet_getv_nbi_bulk", srcnode, srccount, srclist, dstcount, dstlist)
                .getNbi();
    }

    /** An indexed put, in which all the pieces of a list have the same length. The local list holds offsets. */
    public static void gasnet_puti_bulk(
            int dstnode,
            int dstcount,
            long[] dstlist,
            long dstlen,
            int srccount,
            Memory src,
            long[] srclist,
            long srclen) {
        indexed("gasnet_puti_bulk", dstnode, dstcount, dstlist, dstlen, srccount, requireMemory(src), srclist, srclen)
                .put();
    }

    /** The form of {@code gasnet_puti_bulk} whose source is a list of addresses in this node's segment. */
    public static void gasnet_puti_bulk(
            int dstnode, int dstcount, long[] dstlist, long dstlen, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_puti_bulk", dstnode, dstcount, dstlist, dstlen, srccount, null, srclist, srclen)
                .put();
    }

    /** Starts a {@code gasnet_puti_bulk}. */
    public static Event gasnet_puti_nb_bulk(
            int dstnode,
            int dstcount,
            long[] dstlist,
            long dstlen,
            int srccount,
            Memory src,
            long[] srclist,
            long srclen) {
        return indexed(
                        "gasnet_puti_nb_bulk",
                        dstnode,
                        dstcount,
                        dstlist,
                        dstlen,
                        srccount,
                        requireMemory(src),
                        srclist,
                        srclen)
                .putNb(DEFER);
    }

    /** The form of {@code gasnet_puti_nb_bulk} whose source is a list of addresses in this node's segment. */
    public static Event gasnet_puti_nb_bulk(
            int dstnode, int dstcount, long[] dstlist, long dstlen, int srccount, long[] srclist, long srclen) {
        return indexed("gasnet_puti_nb_bulk", dstnode, dstcount, dstlist, dstlen, srccount, null, srclist, srclen)
                .putNb(DEFER);
    }

    /** Starts an implicit {@code gasnet_puti_bulk}. */
    public static void gasnet_puti_nbi_bulk(
            int dstnode,
            int dstcount,
            long[] dstlist,
            long dstlen,
            int srccount,
            Memory src,
            long[] srclist,
            long srclen) {
        indexed(
                        "gasnet_puti_nbi_bulk",
                        dstnode,
                        dstcount,
                        dstlist,
                        dstlen,
                        srccount,
                        requireMemory(src),
                        srclist,
                        srclen)
                .putNbi(DEFER);
    }

    /** The form of {@code gasnet_puti_nbi_bulk} whose source is a list of addresses in this node's segment. */
    public static void gasnet_puti_nbi_bulk(
            int dstnode, int dstcount, long[] dstlist, long dstlen, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_puti_nbi_bulk", dstnode, dstcount, dstlist, dstlen, srccount, null, srclist, srclen)
                .putNbi(DEFER);
    }

    /** An indexed get, with lists as for {@code gasnet_puti_bulk}. */
    public static void gasnet_geti_bulk(
            int dstcount,
            Memory dst,
            long[] dstlist,
            long dstlen,
            int srcnode,
            int srccount,
            long[] srclist,
            long srclen) {
        indexed("gasnet_geti_bulk", srcnode, srccount, srclist, srclen, dstcount, requireMemory(dst), dstlist, dstlen)
                .get();
    }

    /** The form of {@code gasnet_geti_bulk} whose destination is a list of addresses in this node's segment. */
    public static void gasnet_geti_bulk(
            int dstcount, long[] dstlist, long dstlen, int srcnode, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_geti_bulk", srcnode, srccount, srclist, srclen, dstcount, null, dstlist, dstlen)
                .get();
    }

    /** Starts a {@code gasnet_geti_bulk}. */
    public static Event gasnet_geti_nb_bulk(
            int dstcount,
            Memory dst,
            long[] dstlist,
            long dstlen,
            int srcnode,
            int srccount,
            long[] srclist,
            long srclen) {
        return indexed(
                        "gasnet_geti_nb_bulk",
                        srcnode,
                        srccount,
                        srclist,
                        srclen,
                        dstcount,
                        requireMemory(dst),
                        dstlist,
                        dstlen)
                .getNb();
    }

    /** The form of {@code gasnet_geti_nb_bulk} whose destination is a list of addresses in this node's segment. */
    public static Event gasnet_geti_nb_bulk(
            int dstcount, long[] dstlist, long dstlen, int srcnode, int srccount, long[] srclist, long srclen) {
        return indexed("gasnet_geti_nb_bulk", srcnode, srccount, srclist, srclen, dstcount, null, dstlist, dstlen)
                .getNb();
    }

    /** Starts an implicit {@code gasnet_geti_bulk}. */
    public static void gasnet_geti_nbi_bulk(
            int dstcount,
            Memory dst,
            long[] dstlist,
            long dstlen,
            int srcnode,
            int srccount,
            long[] srclist,
            long srclen) {
        indexed(
                        "gasnet_geti_nbi_bulk",
                        srcnode,
                        srccount,
                        srclist,
                        srclen,
                        dstcount,
                        requireMemory(dst),
                        dstlist,
                        dstlen)
                .getNbi();
    }

    /** The form of {@code gasnet_geti_nbi_bulk} whose destination is a list of addresses in this node's segment. */
    public static void gasnet_geti_nbi_bulk(
            int dstcount, long[] dstlist, long dstlen, int srcnode, int srccount, long[] srclist, long srclen) {
        indexed("gasnet_geti_nbi_bulk", srcnode, srccount, srclist, srclen, dstcount, null, dstlist, dstlen)
                .getNbi();
    }

    /**
     * A strided put. {@code count[0]} is the element size in bytes, and {@code count[i + 1]} is the count for stride
     * {@code i}.
     */
    public static void gasnet_puts_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            Memory src,
            long offset,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided(
                        "gasnet_puts_bulk",
                        dstnode,
                        dstaddr,
                        dststrides,
                        requireMemory(src),
                        offset,
                        srcstrides,
                        count,
                        stridelevels)
                .put();
    }

    /** The form of {@code gasnet_puts_bulk} whose source is an address in this node's segment. */
    public static void gasnet_puts_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_puts_bulk", dstnode, dstaddr, dststrides, null, srcaddr, srcstrides, count, stridelevels)
                .put();
    }

    /** Starts a {@code gasnet_puts_bulk}. */
    public static Event gasnet_puts_nb_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            Memory src,
            long offset,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_puts_nb_bulk",
                        dstnode,
                        dstaddr,
                        dststrides,
                        requireMemory(src),
                        offset,
                        srcstrides,
                        count,
                        stridelevels)
                .putNb(DEFER);
    }

    /** The form of {@code gasnet_puts_nb_bulk} whose source is an address in this node's segment. */
    public static Event gasnet_puts_nb_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_puts_nb_bulk",
                        dstnode,
                        dstaddr,
                        dststrides,
                        null,
                        srcaddr,
                        srcstrides,
                        count,
                        stridelevels)
                .putNb(DEFER);
    }

    /** Starts an implicit {@code gasnet_puts_bulk}. */
    public static void gasnet_puts_nbi_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            Memory src,
            long offset,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided(
                        "gasnet_puts_nbi_bulk",
                        dstnode,
                        dstaddr,
                        dststrides,
                        requireMemory(src),
                        offset,
                        srcstrides,
                        count,
                        stridelevels)
                .putNbi(DEFER);
    }

    /** The form of {@code gasnet_puts_nbi_bulk} whose source is an address in this node's segment. */
    public static void gasnet_puts_nbi_bulk(
            int dstnode,
            long dstaddr,
            long[] dststrides,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_puts_nbi_bulk", dstnode, dstaddr, dststrides, null, srcaddr, srcstrides, count, stridelevels)
                .putNbi(DEFER);
    }

    /** A strided get, with counts and strides as for {@code gasnet_puts_bulk}. */
    public static void gasnet_gets_bulk(
            Memory dst,
            long offset,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided(
                        "gasnet_gets_bulk",
                        srcnode,
                        srcaddr,
                        srcstrides,
                        requireMemory(dst),
                        offset,
                        dststrides,
                        count,
                        stridelevels)
                .get();
    }

    /** The form of {@code gasnet_gets_bulk} whose destination is an address in this node's segment. */
    public static void gasnet_gets_bulk(
            long dstaddr,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_gets_bulk", srcnode, srcaddr, srcstrides, null, dstaddr, dststrides, count, stridelevels)
                .get();
    }

    /** Starts a {@code gasnet_gets_bulk}. */
    public static Event gasnet_gets_nb_bulk(
            Memory dst,
            long offset,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_gets_nb_bulk",
                        srcnode,
                        srcaddr,
                        srcstrides,
                        requireMemory(dst),
                        offset,
                        dststrides,
                        count,
                        stridelevels)
                .getNb();
    }

    /** The form of {@code gasnet_gets_nb_bulk} whose destination is an address in this node's segment. */
    public static Event gasnet_gets_nb_bulk(
            long dstaddr,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        return strided(
                        "gasnet_gets_nb_bulk",
                        srcnode,
                        srcaddr,
                        srcstrides,
                        null,
                        dstaddr,
                        dststrides,
                        count,
                        stridelevels)
                .getNb();
    }

    /** Starts an implicit {@code gasnet_gets_bulk}. */
    public static void gasnet_gets_nbi_bulk(
            Memory dst,
            long offset,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided(
                        "gasnet_gets_nbi_bulk",
                        srcnode,
                        srcaddr,
                        srcstrides,
                        requireMemory(dst),
                        offset,
                        dststrides,
                        count,
                        stridelevels)
                .getNbi();
    }

    /** The form of {@code gasnet_gets_nbi_bulk} whose destination is an address in this node's segment. */
    public static void gasnet_gets_nbi_bulk(
            long dstaddr,
            long[] dststrides,
            int srcnode,
            long srcaddr,
            long[] srcstrides,
            long[] count,
            int stridelevels) {
        strided("gasnet_gets_nbi_bulk", srcnode, srcaddr, srcstrides, null, dstaddr, dststrides, count, stridelevels)
                .getNbi();
    }
}
