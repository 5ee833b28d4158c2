"""Rules under which a prediction holds (Ribeiro, Singh and Guestrin, 2018)."""
