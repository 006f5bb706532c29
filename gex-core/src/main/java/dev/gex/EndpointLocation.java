package dev.gex;

/**
 * Names an endpoint anywhere in the job. Corresponds to {@code gex_EP_Location_t}.
 *
 * @param jobRank its process's rank in the world team
 * @param index its {@linkplain Endpoint#index index} there
 */
public record EndpointLocation(int jobRank, int index) {
    /** Rejects a negative rank, and an index that is out of range. */
    public EndpointLocation {
        if (jobRank < 0 || index < 0 || index >= Endpoint.MAX_ENDPOINTS) {
            throw new IllegalArgumentException("there is no endpoint %d of rank %d".formatted(index, jobRank));
        }
    }

    // It is written out, because on JDK 17 a record's own would keep the class loader alive.
    @Override
    public boolean equals(Object object) {
        return object instanceof EndpointLocation other && jobRank == other.jobRank && index == other.index;
    }

    @Override
    public int hashCode() {
        return 31 * jobRank + index;
    }

    @Override
    public String toString() {
        return "endpoint %d of rank %d".formatted(index, jobRank);
    }
}
