package dev.gex.conduit.ofi.libfabric;

/**
 * Every number that comes from libfabric's and libibverbs' headers, for 64-bit Linux. {@code A__B} is the offset of member {@code b} in
 * {@code struct a}, {@code SIZEOF__A} is that struct's size in version 1.17, and any other name is the constant of that
 * name. A test has a C compiler check them all.
 */
public final class Abi {
    static final int FI_INFO__NEXT = 0;
    static final int FI_INFO__CAPS = 8;
    static final int FI_INFO__MODE = 16;
    static final int FI_INFO__ADDR_FORMAT = 24;
    static final int FI_INFO__SRC_ADDR = 48;
    static final int FI_INFO__TX_ATTR = 72;
    static final int FI_INFO__EP_ATTR = 88;
    static final int FI_INFO__DOMAIN_ATTR = 96;
    static final int FI_INFO__FABRIC_ATTR = 104;
    static final int FI_TX_ATTR__OP_FLAGS = 16;
    static final int FI_TX_ATTR__INJECT_SIZE = 40;
    static final int FI_EP_ATTR__TYPE = 0;
    static final int FI_EP_ATTR__MAX_MSG_SIZE = 16;
    static final int FI_DOMAIN_ATTR__NAME = 8;
    static final int FI_DOMAIN_ATTR__THREADING = 16;
    static final int FI_DOMAIN_ATTR__RESOURCE_MGMT = 28;
    static final int FI_DOMAIN_ATTR__AV_TYPE = 32;
    static final int FI_DOMAIN_ATTR__MR_MODE = 36;
    static final int FI_DOMAIN_ATTR__MR_KEY_SIZE = 40;
    static final int FI_FABRIC_ATTR__NAME = 8;
    static final int FI_FABRIC_ATTR__PROV_NAME = 16;

    // An object points to tables of functions, which the headers' inline fi_close, fi_sendmsg and the like call.
    static final int FID__OPS = 16;
    static final int FI_OPS__CLOSE = 8;
    static final int FI_OPS__BIND = 16;
    static final int FI_OPS__CONTROL = 24;
    static final int FID_FABRIC__OPS = 24;
    static final int FI_OPS_FABRIC__DOMAIN = 8;
    static final int FI_OPS_FABRIC__EQ_OPEN = 24;
    static final int FI_OPS_FABRIC__WAIT_OPEN = 32;
    static final int FI_OPS_FABRIC__TRYWAIT = 40;
    static final int FID_EQ__OPS = 24;
    static final int FI_OPS_EQ__READERR = 16;
    static final int FID_DOMAIN__OPS = 24;
    static final int FI_OPS_DOMAIN__AV_OPEN = 8;
    static final int FI_OPS_DOMAIN__CQ_OPEN = 16;
    static final int FI_OPS_DOMAIN__ENDPOINT = 24;
    static final int FID_DOMAIN__MR = 32;
    static final int FI_OPS_MR__REG = 8;
    static final int FID_MR__MEM_DESC = 24;
    static final int FID_MR__KEY = 32;
    static final int FID_AV__OPS = 24;
    static final int FI_OPS_AV__INSERT = 8;
    static final int FID_WAIT__OPS = 24;
    static final int FI_OPS_WAIT__WAIT = 8;
    static final int FID_CQ__OPS = 24;
    static final int FI_OPS_CQ__READ = 8;
    static final int FI_OPS_CQ__READERR = 24;
    static final int FI_OPS_CQ__STRERROR = 56;
    static final int FID_EP__OPS = 24;
    static final int FI_OPS_EP__SETOPT = 24;
    static final int FID_EP__CM = 32;
    static final int FI_OPS_CM__GETNAME = 16;
    static final int FID_EP__MSG = 40;
    static final int FI_OPS_MSG__RECVMSG = 24;
    static final int FI_OPS_MSG__SENDMSG = 48;
    static final int FI_OPS_MSG__INJECT = 56;
    static final int FID_EP__RMA = 48;
    static final int FI_OPS_RMA__READMSG = 24;
    static final int FI_OPS_RMA__WRITEMSG = 48;
    static final int FID_EP__ATOMIC = 64;
    static final int FI_OPS_ATOMIC__READWRITEMSG = 56;
    static final int FI_OPS_ATOMIC__COMPWRITEMSG = 80;
    static final int FI_OPS_ATOMIC__READWRITEVALID = 96;
    static final int FI_OPS_ATOMIC__COMPWRITEVALID = 104;

    static final int FI_AV_ATTR__TYPE = 0;
    static final int FI_AV_ATTR__COUNT = 8;
    static final int FI_CQ_ATTR__SIZE = 0;
    static final int FI_CQ_ATTR__FORMAT = 16;
    static final int FI_CQ_ATTR__WAIT_OBJ = 20;
    static final int FI_CQ_ATTR__WAIT_SET = 32;
    static final int FI_WAIT_ATTR__WAIT_OBJ = 0;
    static final int SIZEOF__FI_CQ_DATA_ENTRY = 40;
    static final int FI_CQ_DATA_ENTRY__OP_CONTEXT = 0;
    static final int FI_CQ_DATA_ENTRY__FLAGS = 8;
    static final int FI_CQ_DATA_ENTRY__LEN = 16;
    static final int FI_CQ_DATA_ENTRY__BUF = 24;
    static final int FI_CQ_ERR_ENTRY__OP_CONTEXT = 0;
    static final int FI_CQ_ERR_ENTRY__FLAGS = 8;
    static final int FI_CQ_ERR_ENTRY__ERR = 56;
    static final int FI_CQ_ERR_ENTRY__PROV_ERRNO = 60;
    static final int FI_CQ_ERR_ENTRY__ERR_DATA = 64;
    static final int FI_EQ_ERR_ENTRY__ERR = 24;
    static final int FI_EQ_ERR_ENTRY__PROV_ERRNO = 28;
    public static final int SIZEOF__FI_CONTEXT2 = 64;

    static final int SIZEOF__FI_MSG = 48;
    static final int FI_MSG__MSG_IOV = 0;
    static final int FI_MSG__DESC = 8;
    static final int FI_MSG__IOV_COUNT = 16;
    static final int FI_MSG__ADDR = 24;
    static final int FI_MSG__CONTEXT = 32;
    static final int SIZEOF__FI_MSG_RMA = 64;
    static final int FI_MSG_RMA__MSG_IOV = 0;
    static final int FI_MSG_RMA__DESC = 8;
    static final int FI_MSG_RMA__IOV_COUNT = 16;
    static final int FI_MSG_RMA__ADDR = 24;
    static final int FI_MSG_RMA__RMA_IOV = 32;
    static final int FI_MSG_RMA__RMA_IOV_COUNT = 40;
    static final int FI_MSG_RMA__CONTEXT = 48;
    static final int SIZEOF__FI_MSG_ATOMIC = 72;
    static final int FI_MSG_ATOMIC__MSG_IOV = 0;
    static final int FI_MSG_ATOMIC__DESC = 8;
    static final int FI_MSG_ATOMIC__IOV_COUNT = 16;
    static final int FI_MSG_ATOMIC__ADDR = 24;
    static final int FI_MSG_ATOMIC__RMA_IOV = 32;
    static final int FI_MSG_ATOMIC__RMA_IOV_COUNT = 40;
    static final int FI_MSG_ATOMIC__DATATYPE = 48;
    static final int FI_MSG_ATOMIC__OP = 52;
    static final int FI_MSG_ATOMIC__CONTEXT = 56;
    static final int SIZEOF__IOVEC = 16;
    static final int IOVEC__IOV_BASE = 0;
    static final int IOVEC__IOV_LEN = 8;
    static final int SIZEOF__FI_IOC = 16;
    static final int FI_IOC__ADDR = 0;
    static final int FI_IOC__COUNT = 8;
    static final int SIZEOF__FI_RMA_IOV = 24;
    static final int FI_RMA_IOV__ADDR = 0;
    static final int FI_RMA_IOV__LEN = 8;
    static final int FI_RMA_IOV__KEY = 16;
    static final int SIZEOF__FI_RMA_IOC = 24;
    static final int FI_RMA_IOC__ADDR = 0;
    static final int FI_RMA_IOC__COUNT = 8;
    static final int FI_RMA_IOC__KEY = 16;

    static final long FI_MSG = 1L << 1;
    static final long FI_RMA = 1L << 2;
    static final long FI_ATOMIC = 1L << 4;
    static final long FI_READ = 1L << 8;
    static final long FI_WRITE = 1L << 9;
    static final long FI_RECV = 1L << 10;
    static final long FI_SEND = 1L << 11;
    static final long FI_REMOTE_READ = 1L << 12;
    static final long FI_REMOTE_WRITE = 1L << 13;
    static final long FI_MULTI_RECV = 1L << 16;
    static final long FI_COMPLETION = 1L << 24;
    static final long FI_INJECT_COMPLETE = 1L << 26;
    static final long FI_DELIVERY_COMPLETE = 1L << 28;
    static final long FI_LOCAL_COMM = 1L << 51;
    static final long FI_REMOTE_COMM = 1L << 52;
    static final long FI_CONTEXT2 = 1L << 52;
    static final long FI_LOCAL_MR = 1L << 55;
    static final long FI_RX_CQ_DATA = 1L << 56;
    static final long FI_CONTEXT = 1L << 59;
    static final long FI_ADDR_UNSPEC = -1;

    static final int FI_MR_BASIC = 1;
    static final int FI_MR_LOCAL = 1 << 2;
    static final int FI_MR_VIRT_ADDR = 1 << 4;
    static final int FI_MR_ALLOCATED = 1 << 5;
    static final int FI_MR_PROV_KEY = 1 << 6;
    static final int FI_MR_ENDPOINT = 1 << 9;

    static final int FI_EP_RDM = 3;
    static final int FI_THREAD_DOMAIN = 3;
    static final int FI_RM_ENABLED = 2;
    static final int FI_GETWAIT = 5;
    static final int FI_ENABLE = 6;
    static final int FI_WAIT_SET = 2;
    static final int FI_WAIT_FD = 3;
    static final int FI_OPT_ENDPOINT = 0;
    static final int FI_OPT_MIN_MULTI_RECV = 0;
    static final int FI_CQ_FORMAT_DATA = 3;
    static final int FI_SOCKADDR = 1;
    static final int FI_SOCKADDR_IN = 2;
    static final int FI_SOCKADDR_IN6 = 3;

    public static final int FI_EAGAIN = 11;
    static final int FI_ETIMEDOUT = 110;
    static final int FI_EACCES = 13;
    public static final int FI_EBUSY = 16;
    static final int FI_EINVAL = 22;
    static final int FI_ENOSYS = 38;
    static final int FI_ENODATA = 61;
    static final int FI_EAVAIL = 259;
    static final int FI_ENOKEY = 266;

    public static final int FI_INT32 = 4;
    public static final int FI_UINT32 = 5;
    public static final int FI_INT64 = 6;
    public static final int FI_UINT64 = 7;
    public static final int FI_FLOAT = 8;
    public static final int FI_DOUBLE = 9;
    public static final int FI_MIN = 0;
    public static final int FI_MAX = 1;
    public static final int FI_SUM = 2;
    public static final int FI_PROD = 3;
    public static final int FI_BOR = 6;
    public static final int FI_BAND = 7;
    public static final int FI_BXOR = 9;
    public static final int FI_ATOMIC_READ = 10;
    public static final int FI_ATOMIC_WRITE = 11;
    public static final int FI_CSWAP = 12;

    static final int SIZEOF__IBV_DEVICE_ATTR = 232;
    static final int IBV_DEVICE_ATTR__MAX_CQE = 132;
    static final int IBV_DEVICE_ATTR__MAX_SRQ_WR = 216;

    static final int AF_INET = 2;
    static final int AF_INET6 = 10;
    static final int SOCKADDR_IN__SIN_ADDR = 4;
    static final int SOCKADDR_IN6__SIN6_ADDR = 8;
    static final int SIZEOF__SIGACTION = 152;
    static final int SIGACTION__SA_HANDLER = 0;

    private Abi() {}
}
