"""How processes share one database: transactions, leases, queues, scheduled jobs and wake-ups."""
