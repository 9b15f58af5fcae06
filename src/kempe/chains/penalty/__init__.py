"""Chains under quotas. They may break them at a price, and are seen only while they meet them."""
