"""The thesis's denoising autoencoder. Only `settings` can be imported without torch."""
