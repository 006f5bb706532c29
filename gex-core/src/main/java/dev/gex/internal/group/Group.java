package dev.gex.internal.group;

import org.agrona.collections.Int2IntHashMap;
import org.jspecify.annotations.Nullable;

/** The members of a team, each a job rank and an endpoint there, as seen from one local endpoint. */
public final class Group {
    /** The id of the world team. */
    public static final long WORLD = 0;

    private final long id;
    private final int rank;
    private final int size;
    private final int myJobRank;
    private final int myEndpoint;

    /**
     * Null where ranks are job ranks and every endpoint is {@link #commonEndpoint}, so that the world team needs no
     * tables.
     */
    private final int @Nullable [] jobRanks;

    private final int @Nullable [] endpoints;
    private final int commonEndpoint;
    private volatile boolean destroyed;

    /** The inverse of {@link #jobRanks}, made on first use. */
    private volatile @Nullable Int2IntHashMap ranks;

    /**
     * Makes a team from its members' job ranks and endpoints. {@code id} is the same on every member, and unique in the
     * job.
     */
    public Group(long id, int rank, int[] jobRanks, int[] endpoints) {
        this.id = id;
        this.rank = rank;
        this.size = jobRanks.length;
        this.myJobRank = jobRanks[rank];
        this.myEndpoint = endpoints[rank];
        this.jobRanks = jobRanks.clone();
        this.endpoints = endpoints.clone();
        this.commonEndpoint = 0;
    }

    /**
     * Makes a group that has the same endpoint index at every job rank. If both endpoint indices are 0, it is the world
     * team's.
     */
    public Group(int jobRank, int jobSize, int localEndpoint, int remoteEndpoint) {
        this.id = WORLD;
        this.rank = jobRank;
        this.size = jobSize;
        this.myJobRank = jobRank;
        this.myEndpoint = localEndpoint;
        this.jobRanks = null;
        this.endpoints = null;
        this.commonEndpoint = remoteEndpoint;
    }

    public long id() {
        return id;
    }

    public int rank() {
        return rank;
    }

    public int size() {
        return size;
    }

    /** Returns the index of the local endpoint. */
    public int endpoint() {
        return myEndpoint;
    }

    public int jobRankOf(int member) {
        return jobRanks == null ? member : jobRanks[member];
    }

    public int endpointOf(int member) {
        return endpoints == null ? commonEndpoint : endpoints[member];
    }

    /** Returns the lowest rank that a process has here, or -1. */
    public int rankOf(int jobRank) {
        if (jobRanks == null) {
            return jobRank;
        }
        Int2IntHashMap known = ranks;
        if (known == null) {
            known = new Int2IntHashMap(-1);
            for (int member = size - 1; member >= 0; member--) {
                known.put(jobRanks[member], member);
            }
            ranks = known;
        }
        return known.get(jobRank);
    }

    /** Throws if the team has been destroyed. */
    public void check(String operation) {
        if (destroyed) {
            throw new IllegalStateException("rank %d: %s: the team has been destroyed".formatted(myJobRank, operation));
        }
    }

    /** Throws unless the team is alive and has such a member, and returns the member's job rank. */
    public int check(String operation, int member) {
        check(operation);
        if (member < 0 || member >= size) {
            throw noSuchRank(operation, member);
        }
        return jobRankOf(member);
    }

    public boolean isDestroyed() {
        return destroyed;
    }

    public void destroy() {
        destroyed = true;
    }

    private IllegalArgumentException noSuchRank(String operation, int member) {
        return new IllegalArgumentException("rank %d: %s: there is no rank %d in a team of %d (0 to %d)"
                .formatted(myJobRank, operation, member, size, size - 1));
    }
}
