"""Attention: softmax(scale Q K) V, where each `group` of query heads shares one head of K and V."""
